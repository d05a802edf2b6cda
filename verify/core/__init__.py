"""Numbers, distributions, MDPs, exact backups and planning."""
