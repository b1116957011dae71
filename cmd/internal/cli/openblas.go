package cli

/*
#cgo linux LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>

// OpenBLAS starts its workers when it is loaded, and they spin on the cores that we need. Our programs never use
// them, so they are stopped before Go starts. A library must not do this, since it holds for the whole process.
__attribute__((constructor)) static void stop_openblas_workers(void) {
	void (*set_threads)(int) = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
	int (*stop)(void) = dlsym(RTLD_DEFAULT, "blas_thread_shutdown_");
	if (set_threads) set_threads(1);
	if (stop) stop();
}
*/
import "C"
