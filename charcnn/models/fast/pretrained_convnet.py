"""The pretrained ConvNet, which can also read many texts with each distinct word done once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from charcnn.models.fast.distinct_words import factor, features
from charcnn.models.fast.patches import Patches
from charcnn.models.network import BATCH_IDS
from charcnn.models.pretrained_convnet import PretrainedConvNet
from charcnn.text.subwords import SLOTS


class FastPretrainedConvNet(PretrainedConvNet):
    @torch.no_grad()
    def from_texts(self, prepared: Sequence[str]) -> Tensor:
        """The logits that `forward` gives for these texts' ids."""
        texts = factor(prepared)
        ngrams, pairs = texts.ngrams.among(self.ids), texts.pairs.among(self.ids)
        ngram_idf, pair_idf = (self.idf.numpy().take(bags.items) for bags in (ngrams, pairs))

        def tf_idf_times(table: Tensor) -> Tensor:
            return texts.words @ ngrams.times(table, ngram_idf) + pairs.times(table, pair_idf)

        norms = tf_idf_times(self.idf[:, None]).sqrt().clamp(min=1e-12)
        embedded = torch.cat([self.output(x) for x in features(self.embedder, texts)])
        return tf_idf_times(self.votes) / norms + embedded

    def patched(self, x: Patches) -> Tensor:
        mask = torch.ones(1, len(x.base), dtype=torch.bool)
        words = x.through(self.stem, SLOTS, SLOTS)
        return words.map(lambda texts: self.head(texts, mask.expand(len(texts), -1)), BATCH_IDS)
