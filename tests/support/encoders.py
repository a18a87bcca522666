"""Tiny speech encoders with random weights, saved as `transformers` saves real ones."""

import torch
import transformers


def save_encoder(kind, folder, seed=0):
    torch.manual_seed(seed)
    if kind == "whisper":
        sizes = {
            f"{side}_{size}": number
            for side in ("encoder", "decoder")
            for size, number in (("layers", 1), ("attention_heads", 1), ("ffn_dim", 8))
        }
        network = transformers.WhisperModel(transformers.WhisperConfig(d_model=8, **sizes))
        preprocessor = transformers.WhisperFeatureExtractor()
    else:
        config = transformers.Wav2Vec2Config(
            hidden_size=8,
            num_hidden_layers=2,
            num_attention_heads=1,
            intermediate_size=8,
            conv_dim=(8,) * 7,
            num_conv_pos_embeddings=4,
            num_conv_pos_embedding_groups=1,
        )
        network, preprocessor = transformers.Wav2Vec2Model(config), transformers.Wav2Vec2FeatureExtractor()
    network.save_pretrained(folder)
    preprocessor.save_pretrained(folder)
    return str(folder)
