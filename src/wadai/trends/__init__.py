"""From topics to time: bins, volumes, event topics and bursts."""
