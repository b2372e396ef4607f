"""What phones, editors and survey apps do to pictures."""

import cv2
import numpy as np


def title_card(width=480, height=270):
    card = np.full((height, width, 3), (90, 25, 10), np.uint8)
    cv2.circle(card, (width // 2, height // 4), height // 7, (0, 160, 255), 5)
    return cv2.putText(card, "CITY DRIVES", (width // 5, height * 3 // 5), cv2.FONT_HERSHEY_DUPLEX, 1.4, (255,) * 3, 3)


def stamped(picture, number=0):
    picture, (height, width) = picture.copy(), picture.shape[:2]
    picture[height * 3 // 4 :] = 32
    for row, line in enumerate(["Old Town, Central District", "Heritage Survey - GPS camera", f"Lat 45.75{number}"]):
        origin = (width // 30, round(height * (0.82 + 0.075 * row)))
        cv2.putText(picture, line, origin, cv2.FONT_HERSHEY_DUPLEX, height / 500, (255,) * 3, 2)
    return picture


def with_logo(picture):
    picture = picture.copy()
    picture[-80:, :220] = np.random.default_rng(0).integers(0, 255, (8, 22, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    return picture


def between_bars(picture):
    framed = cv2.copyMakeBorder(picture, 200, 200, 0, 0, cv2.BORDER_CONSTANT)
    return cv2.putText(framed, "WAIT FOR IT", (90, 110), cv2.FONT_HERSHEY_DUPLEX, 1.4, (255,) * 3, 3)


def on_its_blurred_copy(picture):
    height, width = picture.shape[:2]
    framed = cv2.blur(cv2.resize(picture, (width, height + 400)), (61, 61))
    framed[200:-200] = picture
    return framed
