"""
An ordinary PyTorch training loop with DataLoader workers, and one planted cause of slowness:
training.py none|transform|loop|gil|gc|threads SECONDS
"""
import sys
import threading
import time

import torch
from torch import nn

CAUSE, SECONDS = sys.argv[1], float(sys.argv[2])


def remove_specks(picture):
    rows = picture.reshape(-1, 32).tolist()
    for row in rows * 4:
        for column in range(1, 31):
            row[column] = sorted(row[column - 1 : column + 2])[1]
    return torch.tensor(rows).reshape(picture.shape)


class Pictures(torch.utils.data.Dataset):
    def __len__(self):
        return 1 << 16

    def __getitem__(self, index):
        picture = torch.rand(3, 32, 32)
        return remove_specks(picture) if CAUSE == "transform" else picture, index % 10


def count_pairs(scores):
    count = 0
    for first in scores * 8:
        for second in scores:
            count += first > second
    return count


def summarize():
    while True:
        total = 0
        for number in range(100000):
            total += number % 7


def keep_history(history, loss):
    history[:] = [{"loss": [loss], "tags": [[]]} for _ in range(30000)]


def train():
    model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 3),
                          nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(32 * 36, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    history, steps, end = [], 0, time.monotonic() + SECONDS
    for pictures, labels in torch.utils.data.DataLoader(Pictures(), 32, num_workers=2):
        if CAUSE == "gil" and not steps:
            threading.Thread(name="metrics", target=summarize, daemon=True).start()
        scores = model(pictures)
        loss = nn.functional.cross_entropy(scores, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if CAUSE == "loop":
            count_pairs(scores.flatten().tolist())
        if CAUSE == "gc":
            keep_history(history, loss.item())
        steps += 1
        if steps == 1:
            print("training", file=sys.stderr, flush=True)
        if time.monotonic() > end:
            break
    print(steps, "steps", file=sys.stderr)


torch.set_num_threads(16 if CAUSE == "threads" else 1)
train()
