"""The public calls that join the layers, and the `Result` that they return."""
