// Package needs tells whoever builds without CLP what to install. The binding itself stops
// at pkg-config, whose message names no package. This only warns, since CLP may live elsewhere.
package needs

/*
#if defined(__linux__) && !__has_include(<coin/ClpSimplex.hpp>) && !__has_include(<coin-or/ClpSimplex.hpp>)
#warning "planner needs CLP and OpenBLAS: run scripts/setup.sh, \
or apt-get install coinor-libclp-dev libopenblas-dev pkg-config g++"
#elif defined(__APPLE__) && \
	!__has_include("/opt/homebrew/lib/pkgconfig/clp.pc") && !__has_include("/usr/local/lib/pkgconfig/clp.pc")
#warning "planner needs CLP and OpenBLAS: run scripts/setup.sh, or brew install clp openblas pkgconf"
#endif
*/
import "C"
