"""A whole site from one file, cfsql.toml: `init`, `sync`, `status` and `rollback`."""
