package cli

import (
	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/mcp"
)

type mcpOptions struct{ worker, http bool }

func newMCPCommand() *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the gate to agents, as an MCP server",
		Example: "  claude mcp add gtwy -- gtwy-gate mcp\n  codex mcp add gtwy -- gtwy-gate mcp",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	cmd.Flags().BoolVar(&o.http, "http", false, "serve remote callers over HTTP instead, as [remote] in config.toml says")
	cmd.Flags().BoolVar(&o.worker, mcp.WorkerFlag, false, "run the jobs of the server that started this process")
	cobra.CheckErr(cmd.Flags().MarkHidden(mcp.WorkerFlag))
	return cmd
}

func (o *mcpOptions) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	settings, err := config.Load()
	if err != nil {
		return err
	}
	server, err := mcp.Open(ctx, settings)
	if err != nil {
		return err
	}
	defer server.Close()
	if o.worker {
		server.ServeJobs(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
		return nil
	}
	if o.http {
		return server.ServeRemote(ctx, cmd.ErrOrStderr())
	}
	return server.ServeStdio(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
}
