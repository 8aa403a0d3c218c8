"""What operators and timers do: recovery, the sweep, and the figures on /ops/."""
