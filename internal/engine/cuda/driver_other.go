//go:build !linux || !(amd64 || arm64)

package cuda

import "errors"

func openDriver() (find func(symbol string) (uintptr, error), err error) {
	return nil, errors.New("it is supported on 64-bit Linux only")
}

func invoke(uintptr, []uintptr) (status int32) { panic("cuda: a call without a driver") }
