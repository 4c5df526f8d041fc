"""J and F by the plain method, which dilates each boundary over the whole frame."""

import cv2
import numpy as np


def boundary(mask):
    padded = np.pad(mask, ((0, 1), (0, 1)), mode="edge")
    return (mask ^ padded[:-1, 1:]) | (mask ^ padded[1:, :-1]) | (mask ^ padded[1:, 1:])


def plain_j_and_f(truth, guess):
    truth, guess = truth != 0, guess != 0
    either = np.count_nonzero(truth | guess)
    j = np.count_nonzero(truth & guess) / either if either else 1.0

    radius = int(np.ceil(0.008 * np.linalg.norm(truth.shape)))
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disk = (x**2 + y**2 <= radius**2).astype(np.uint8)
    true_edge, guessed_edge = boundary(truth), boundary(guess)
    near_truth = cv2.dilate(true_edge.view(np.uint8), disk).view(bool)
    near_guess = cv2.dilate(guessed_edge.view(np.uint8), disk).view(bool)
    true_count, guessed_count = np.count_nonzero(true_edge), np.count_nonzero(guessed_edge)
    if not true_count or not guessed_count:
        return j, float(true_count == guessed_count)
    precision = np.count_nonzero(guessed_edge & near_truth) / guessed_count
    recall = np.count_nonzero(true_edge & near_guess) / true_count
    return j, 2 * precision * recall / (precision + recall) if precision + recall else 0.0
