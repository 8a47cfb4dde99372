"""The Gradio app at /trainer/. Only `mount` is imported at start-up."""
