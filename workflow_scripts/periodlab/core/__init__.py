"""What every package uses: errors, files, decoding, tables, locks, progress and running a job."""
