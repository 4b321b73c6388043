"""The one stage runner: it gives every stage its calls, its checks, its atomic write and its skip-when-done."""
