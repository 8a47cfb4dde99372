"""The stages that some bundled models go through, beyond what `charcnn train` does."""
