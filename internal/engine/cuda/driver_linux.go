//go:build amd64 || arm64

package cuda

import "github.com/ebitengine/purego"

func openDriver() (find func(symbol string) (uintptr, error), err error) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	return func(symbol string) (uintptr, error) { return purego.Dlsym(library, symbol) }, err
}

func invoke(address uintptr, args []uintptr) (status int32) {
	result, _, _ := purego.SyscallN(address, args...)
	return int32(result)
}
