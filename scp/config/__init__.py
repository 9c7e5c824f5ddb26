"""What people own: `scp.toml` and the policy."""
