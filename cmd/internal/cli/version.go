package cli

import "runtime/debug"

// version returns the module version that the Go tool derived from the repository's tags and commit.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	return info.Main.Version + " (" + info.GoVersion + ")"
}
