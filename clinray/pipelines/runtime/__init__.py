"""What every job shares: Ray, the output folder, steps, shards and tracking."""
