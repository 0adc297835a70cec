"""The PyTorch networks that ../make_pytorch_examples.py converts.

block.scopes.json holds line numbers of this file, so run that script again after any change here.
"""

import torch
from torch import Tensor, nn

LENGTH, WIDTH, HEADS = 128, 256, 4


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for name in ("q_proj", "k_proj", "v_proj", "out_proj"):
            setattr(self, name, nn.Linear(WIDTH, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (
            proj(x).view(1, LENGTH, HEADS, -1).transpose(1, 2)
            for proj in (self.q_proj, self.k_proj, self.v_proj)
        )
        weights = (q @ k.transpose(2, 3) / 8).softmax(-1)
        return self.out_proj((weights @ v).transpose(1, 2).reshape(1, LENGTH, WIDTH))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.self_attn = Attention()
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.self_attn(self.norm1(x))
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Block() for _ in range(3))
        self.head = nn.Linear(WIDTH, 10)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x)
        return self.head(x)


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(8, 12, bidirectional=True), nn.Linear(24, 3)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(x)[0])


class SmallBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(16), nn.Linear(16, 48)
        self.mlp = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 16))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm(x)).reshape(1, 6, 6, 8).transpose(1, 2).split(2, dim=1)
        heads = torch.softmax(q @ k.transpose(2, 3) / 8**0.5, -1) @ v
        x = x + heads.transpose(1, 2).reshape(1, 6, 16)
        return x + self.mlp(x)


def for_core_ml() -> dict[str, tuple[nn.Module, tuple[int, ...]]]:
    """Each network, with its input's shape."""
    cnn = nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 8, 3, groups=8), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        *(nn.Linear(8, 4), nn.Softmax(-1)),
    )
    return {
        "cnn": (cnn, (1, 3, 16, 16)),
        "transformer": (SmallBlock(), (1, 6, 16)),
        "lstm": (Tagger(), (5, 1, 8)),
    }


def for_onnx() -> dict[str, tuple[nn.Module, tuple[int, ...]]]:
    """Each network, with its input's shape."""
    cnn = nn.Sequential(
        *(nn.Conv2d(3, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU6(), nn.MaxPool2d(2)),
        *(nn.Conv2d(64, 128, 3, padding=1), nn.SiLU(), nn.Upsample(scale_factor=2)),
        *(nn.Conv2d(128, 128, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, 10)),
    )
    encoder = nn.Sequential(nn.TransformerEncoderLayer(128, 4, activation="gelu", batch_first=True))
    return {
        "cnn": (cnn, (1, 3, 128, 128)),
        "transformer": (encoder, (1, 64, 128)),
        "lstm": (nn.LSTM(16, 32, 2, batch_first=True), (1, 10, 16)),
    }
