package memory

import "syscall"

func askForHugePages(block []byte) { _ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) } // a refusal costs only speed
