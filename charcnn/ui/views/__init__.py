"""What the pages show. A file is named after its page, or after the part that pages share."""
