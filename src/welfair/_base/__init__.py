"""What every layer uses: errors, notes, progress, files, threads and tolerances."""
