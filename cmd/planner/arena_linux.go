package main

/*
#include <malloc.h>

// glibc reserves 64 MiB of address space for each thread that calls malloc, as every Go thread
// does once. Under ulimit -v, that leaves little for the heap. One arena serves the few C calls here.
__attribute__((constructor)) static void share_one_arena(void) {
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, 1);
#endif
}
*/
import "C"
