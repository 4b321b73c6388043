"""Models named `local/…`, run on this machine by llama.cpp."""
