package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/contrib/envconfig"

	"example.com/planner/cluster"
	"example.com/planner/cmd/internal/cli"
)

// connection holds the flags that every subcommand takes. Those for Temporal are named as in its own program.
type connection struct {
	options            cluster.Options
	address, namespace string
	secure             bool
	tls                envconfig.ClientConfigTLS
}

func (c *connection) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.options.Shared, "shared", "", "the folder that all machines share, as this one names it")
	flags.StringVar(&c.options.Queue, "task-queue", cluster.DefaultQueue, "the queue that joins jobs and workers")
	flags.StringVar(&c.address, "address", "", "the Temporal service (default "+cluster.DefaultAddress+")")
	flags.StringVar(&c.namespace, "namespace", "", `the Temporal namespace (default "default")`)
	flags.BoolVar(&c.secure, "tls", false, "use TLS; any other --tls flag, or TEMPORAL_API_KEY, implies it")
	flags.StringVar(&c.tls.ClientCertPath, "tls-cert-path", "", "the client's certificate")
	flags.StringVar(&c.tls.ClientKeyPath, "tls-key-path", "", "the client's private key")
	flags.StringVar(&c.tls.ServerCACertPath, "tls-ca-path", "", "the authority that signed the server's certificate")
	flags.StringVar(&c.tls.ServerName, "tls-server-name", "", "the name that the server's certificate must have")
	cli.Require(cmd, "shared")
}

func (c *connection) dial(cmd *cobra.Command) (*cluster.Cluster, error) {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{})
	if err == nil {
		profile.Address, profile.Namespace = cmp.Or(c.address, profile.Address), cmp.Or(c.namespace, profile.Namespace)
		profile.TLS = c.overTLS(profile.TLS, cmd.Flags().Changed("tls"))
		c.options.Temporal, err = profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	}
	if err != nil {
		return nil, fmt.Errorf("the settings for Temporal are faulty: %w; "+
			"correct the --tls flags, the TEMPORAL_* variables or temporal.toml", err)
	}
	return cluster.Dial(cmd.Context(), c.options)
}

// overTLS lays the flags over the profile's settings, which may be nil.
func (c *connection) overTLS(profile *envconfig.ClientConfigTLS, switched bool) *envconfig.ClientConfigTLS {
	if !switched && cmp.Or(c.tls.ClientCertPath, c.tls.ClientKeyPath, c.tls.ServerCACertPath, c.tls.ServerName) == "" {
		return profile
	}
	t := cmp.Or(profile, &envconfig.ClientConfigTLS{})
	t.Disabled, t.ServerName = switched && !c.secure, cmp.Or(c.tls.ServerName, t.ServerName)
	t.ClientCertPath = cmp.Or(c.tls.ClientCertPath, t.ClientCertPath)
	t.ClientKeyPath = cmp.Or(c.tls.ClientKeyPath, t.ClientKeyPath)
	t.ServerCACertPath = cmp.Or(c.tls.ServerCACertPath, t.ServerCACertPath)
	return t
}
