"""Small networks that ExecuTorch's partitioners split. The tests know these lines by number."""

import torch
import torch.nn.functional as F
from torch import nn


class Gain(nn.Module):
    def forward(self, x):
        return torch.acosh(x + 2)


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(4, 16, 3, padding=1)
        self.gain = Gain()
        self.mix = nn.Conv2d(16, 16, 1)
        self.head = nn.Linear(16, 6)

    def forward(self, x):
        x = F.relu(self.stem(x))
        skip = self.gain(x)
        x = torch.tan(self.mix(skip))
        x = torch.add(x, skip, alpha=2)
        scores = self.head(x.mean((2, 3)))
        return scores, scores.argmax()


class Segmenter(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Conv2d(3, 8, 3, 2, 1)
        self.mix = nn.Conv2d(8, 8, 1)
        self.clip = nn.ReLU6()
        self.up = nn.ConvTranspose2d(8, 4, 3, 3)
        self.out = nn.Conv2d(4, 2, 1)

    def forward(self, x):
        x = F.relu6(self.down(x))
        x = x + self.clip(self.mix(x))
        x = self.up(x)
        return self.out(x).softmax(1)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(8)
        self.qkv = nn.Linear(8, 24)
        self.out = nn.Linear(8, 8)

    def forward(self, x):
        parts = self.qkv(self.norm(x)).split(8, -1)
        q, k, v = (part.reshape(1, -1, 2, 4).transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(q, k, v)
        return x + self.out(mixed.transpose(1, 2).reshape(1, -1, 8))


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 4))

    def forward(self, x):
        self.total.add_(x.view(2, 4))
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (self.total * 2,))
