package cli

import (
	"github.com/spf13/cobra"

	"example.com/planner/device"
)

// DeviceFlag adds --device to a command whose RunE is set. Asking for a GPU that is not there fails before any work.
func DeviceFlag(cmd *cobra.Command) {
	var choice device.Choice
	cmd.Flags().Var(&choice, "device", "where rollouts and replays run; auto takes an NVIDIA GPU for long work")
	Complete(cmd, "device", "auto", "cpu", "gpu")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if choice == device.GPU {
			if _, err := device.GPUName(); err != nil {
				return err
			}
		}
		cmd.SetContext(device.With(cmd.Context(), choice))
		return run(cmd, args)
	}
}
