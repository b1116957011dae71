package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type usageError struct{ error }

// Usagef returns an error about the command line, which exits with ExitUsage.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Require marks flags that a command cannot run without, and says so in its help.
func Require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
		cmd.Flags().Lookup(flag).Usage += " (required)"
	}
}

// RequireWithout changes a required flag into one that another can take the place of. The command checks for either.
func RequireWithout(cmd *cobra.Command, flag, other string) {
	required := cmd.Flags().Lookup(flag)
	delete(required.Annotations, cobra.BashCompOneRequiredFlag)
	required.Usage = strings.Replace(required.Usage, "(required)", "(required without --"+other+")", 1)
}

// SeedFlag adds --seed.
func SeedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", 0, "seed of all random draws; the same seed gives the same output")
}

// PairsFlag adds a flag that takes name=value,... The help shows the backquoted example in usage as its form.
func PairsFlag(cmd *cobra.Command, pairs *map[string]string, name, usage string) {
	cmd.Flags().StringToStringVar(pairs, name, nil, usage)
	cmd.Flags().Lookup(name).DefValue = "" // or the help would end in "(default [])"
}

// Complete makes the shell offer fixed choices, and files, for a flag.
func Complete(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveDefault)))
}

// CheckProbability returns a usage error if one of these flags was given a number that is not strictly between 0 and 1.
func CheckProbability(cmd *cobra.Command, flags ...string) error {
	for _, flag := range flags {
		if p, _ := cmd.Flags().GetFloat64(flag); cmd.Flags().Changed(flag) && !(p > 0 && p < 1) {
			return Usagef("--%s must be above 0 and below 1, not %v; write 0.05 for 5%%", flag, p)
		}
	}
	return nil
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return Usagef("%q follows no flag, and %s takes only flags; "+
		"name the flag, or quote a glob so that the shell leaves it whole", args[0], cmd.Name())
}

// checkNotEmpty refuses a flag that was given no text. That is usually an unset shell
// variable, and would pass for leaving the flag out: another problem solved, or no file written.
func checkNotEmpty(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			err = Usagef("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
