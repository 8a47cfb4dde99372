"""Making the bundled pretrained network: the texts, the teachers and the student."""
