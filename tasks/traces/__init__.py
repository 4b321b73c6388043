"""The stages of `import traces`."""
