"""Trains a small network, whose convolutions have several shapes. Usage: pytorch.py [STEPS]"""
import sys

import torch
from torch import nn

torch.set_num_threads(1)
network = nn.Sequential(
    nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(),
    nn.Conv2d(16, 64, 7, padding=3), nn.ReLU(), nn.MaxPool2d(4),
    nn.Conv2d(64, 64, 3, padding=1), nn.ReLU(),
    nn.Conv2d(64, 64, 3, padding=1))
pictures = torch.randn(8, 3, 32, 32)
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 10):
    network(pictures).sum().backward()
