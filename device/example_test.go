package device_test

import (
	"context"
	"fmt"

	"example.com/planner/device"
)

func Example() {
	ctx := context.Background()
	fmt.Println(device.From(ctx), device.From(device.With(ctx, device.CPU)))

	var choice device.Choice
	fmt.Println(choice.Set("tpu"))
	// Output:
	// auto cpu
	// choose auto, cpu or gpu
}
