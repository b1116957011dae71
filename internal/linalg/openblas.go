// Package linalg does dense algebra on gonum matrices through OpenBLAS.
//
// OpenBLAS is held to one thread during these calls, because its own threading changes the last
// bits with the thread count. Functions that take a context use all cores, in
// tiles that depend on the shapes alone; the others run on the calling goroutine.
package linalg

/*
#cgo !darwin pkg-config: openblas
#cgo darwin CFLAGS: -I/opt/homebrew/opt/openblas/include -I/usr/local/opt/openblas/include
#cgo darwin,arm64 LDFLAGS: -L/opt/homebrew/opt/openblas/lib -lopenblas
#cgo darwin,amd64 LDFLAGS: -L/usr/local/opt/openblas/lib -lopenblas
#include <cblas.h>
#include <pthread.h>

// Debian's OpenBLAS has LAPACK's Fortran symbols but not LAPACKE. The trailing arguments are string lengths.
void dpotrf_(char*, int*, double*, int*, int*, size_t);
void dsyevd_(char*, char*, int*, double*, int*, double*, double*, int*, int*, int*, int*, size_t, size_t);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls, their_threads; // our calls under way, and the thread count that the first of them found

// Setting the count would start a pool that a program has stopped.
static int must_set(void) { return their_threads > 1 || openblas_get_parallel() == OPENBLAS_OPENMP; }

// enter and leave enclose each call. A build with a pool has one thread count for the process, and one with OpenMP,
// such as Homebrew's, a count for each calling thread. A serial build shares its buffers without locks,
// so calls take turns.
static void enter(void) {
	pthread_mutex_lock(&lock);
	if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) return;
	if (calls++ == 0) their_threads = openblas_get_num_threads();
	if (must_set()) openblas_set_num_threads(1);
	pthread_mutex_unlock(&lock);
}

static void leave(void) {
	if (openblas_get_parallel() != OPENBLAS_SEQUENTIAL) {
		pthread_mutex_lock(&lock);
		calls--;
		int last = calls == 0 || openblas_get_parallel() == OPENBLAS_OPENMP;
		if (last && must_set()) openblas_set_num_threads(their_threads);
	}
	pthread_mutex_unlock(&lock);
}

static void gemm(int ta, int tb, int m, int n, int k,
		double alpha, double *a, int lda, double *b, int ldb, double beta, double *c, int ldc) {
	enter();
	cblas_dgemm(CblasRowMajor, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
	leave();
}

static void gemv(int ta, int m, int n,
		double alpha, double *a, int lda, double *x, int incx, double beta, double *y, int incy) {
	enter();
	cblas_dgemv(CblasRowMajor, ta, m, n, alpha, a, lda, x, incx, beta, y, incy);
	leave();
}

static void syrk(int ta, int n, int k, double alpha, double *a, int lda, double beta, double *c, int ldc) {
	enter();
	cblas_dsyrk(CblasRowMajor, CblasLower, ta, n, k, alpha, a, lda, beta, c, ldc);
	leave();
}

static void trsm(int side, int tl, int m, int n, double *l, int ldl, double *b, int ldb) {
	enter();
	cblas_dtrsm(CblasRowMajor, side, CblasLower, tl, CblasNonUnit, m, n, 1, l, ldl, b, ldb);
	leave();
}

static void trmm(int m, int n, double *u, int ldu, double *b, int ldb) {
	enter();
	cblas_dtrmm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, m, n, 1, u, ldu, b, ldb);
	leave();
}

// Fortran's upper triangle is the lower one of a row-major matrix.
static int potrf(int n, double *a, int lda) {
	int info;
	enter();
	dpotrf_("U", &n, a, &lda, &info, 1);
	leave();
	return info;
}

static int syevd(int n, double *a, int lda, double *w, double *work, int lwork, int *iwork, int liwork) {
	int info;
	enter();
	dsyevd_("V", "U", &n, a, &lda, w, work, &lwork, iwork, &liwork, &info, 1, 1);
	leave();
	return info;
}
*/
import "C"

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// threads returns OpenBLAS's thread count.
func threads() int { return int(C.openblas_get_num_threads()) }

// view is a row-major matrix that may stand for its transpose. Unlike gonum's
// types it may be empty, and slicing it does not allocate.
type view struct {
	blas64.General
	transposed bool
}

// viewOf takes a *mat.Dense or the result of its T method.
func viewOf(m mat.Matrix) view {
	if t, ok := m.(mat.Transpose); ok {
		return viewOf(t.Matrix).t()
	}
	return view{General: m.(*mat.Dense).RawMatrix()}
}

func newView(rows, cols int, data []float64) view {
	return view{General: blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data}}
}

func (v view) t() view { return view{v.General, !v.transposed} }

func (v view) dims() (rows, cols int) {
	if v.transposed {
		return v.Cols, v.Rows
	}
	return v.Rows, v.Cols
}

func (v view) rows(lo, hi int) view {
	offset := lo * v.Stride
	if v.transposed {
		offset, v.Cols = lo, hi-lo
	} else {
		v.Rows = hi - lo
	}
	v.Data = v.Data[min(offset, len(v.Data)):]
	return v
}

func (v view) cols(lo, hi int) view { return v.t().rows(lo, hi).t() }

// row returns row i as stored.
func (v view) row(i int) []float64 { return v.Data[i*v.Stride:][:v.Cols] }

func (v view) dense() *mat.Dense {
	var d mat.Dense
	d.SetRawMatrix(v.General)
	return &d
}

func (v view) ptr() *C.double { return (*C.double)(&v.Data[0]) }

func (v view) ld() C.int { return C.int(v.Stride) }

func (v view) op() C.int {
	if v.transposed {
		return C.CblasTrans
	}
	return C.CblasNoTrans
}

// gemm sets c = alpha·a·b + beta·c.
func gemm(c view, alpha float64, a, b view, beta float64) {
	m, k := a.dims()
	inner, n := b.dims()
	switch {
	case inner != k || c.Rows != m || c.Cols != n:
		panic(mat.ErrShape)
	case m == 0 || n == 0:
	case n == 1: // dgemm would copy all of a for a single pass over it
		step := b.ld()
		if b.transposed {
			step = 1
		}
		C.gemv(a.op(), C.int(a.Rows), C.int(a.Cols),
			C.double(alpha), a.ptr(), a.ld(), b.ptr(), step, C.double(beta), c.ptr(), c.ld())
	default:
		C.gemm(a.op(), b.op(), C.int(m), C.int(n), C.int(k),
			C.double(alpha), a.ptr(), a.ld(), b.ptr(), b.ld(), C.double(beta), c.ptr(), c.ld())
	}
}

// syrk sets the lower triangle of c to that of alpha·a·aᵀ + beta·c.
func syrk(c view, alpha float64, a view, beta float64) {
	n, k := a.dims()
	if c.Rows != n || c.Cols != n {
		panic(mat.ErrShape)
	}
	C.syrk(a.op(), C.int(n), C.int(k), C.double(alpha), a.ptr(), a.ld(), C.double(beta), c.ptr(), c.ld())
}

// solveLeft sets b = l⁻¹·b, for a lower triangle l or its transpose.
func solveLeft(l, b view) {
	C.trsm(C.CblasLeft, l.op(), C.int(b.Rows), C.int(b.Cols), l.ptr(), l.ld(), b.ptr(), b.ld())
}

// solveRight sets b = b·l⁻ᵀ for a lower triangle l. It halves l until most of
// the work is in products, which OpenBLAS runs about twice as fast.
func solveRight(l, b view) {
	n := l.Rows
	if b.Rows == 0 {
		return
	}
	if n <= 32 {
		C.trsm(C.CblasRight, C.CblasTrans, C.int(b.Rows), C.int(n), l.ptr(), l.ld(), b.ptr(), b.ld())
		return
	}
	half := n / 16 * 8
	solveRight(l.rows(0, half).cols(0, half), b.cols(0, half))
	gemm(b.cols(half, n), -1, b.cols(0, half), l.rows(half, n).cols(0, half).t(), 1)
	solveRight(l.rows(half, n).cols(half, n), b.cols(half, n))
}

// trmm sets b = b·u for an upper triangle u.
func trmm(b, u view) {
	if u.Rows != b.Cols || u.Cols != b.Cols {
		panic(mat.ErrShape)
	}
	C.trmm(C.int(b.Rows), C.int(b.Cols), u.ptr(), u.ld(), b.ptr(), b.ld())
}

// potrf replaces the lower triangle of a by its Cholesky factor, and reports whether it has one.
func potrf(a view) bool { return C.potrf(C.int(a.Rows), a.ptr(), a.ld()) == 0 }

// syevd replaces a by its eigenvectors, one to a row, and reports whether it converged.
func syevd(a view, values []float64) bool {
	n := a.Rows
	work, iwork := make([]C.double, 1+70*n+2*n*n), make([]C.int, 3+5*n)
	return C.syevd(C.int(n), a.ptr(), a.ld(), (*C.double)(&values[0]),
		&work[0], C.int(len(work)), &iwork[0], C.int(len(iwork))) == 0
}
