"""All that surrounds the heart: lungs, chest wall, spine, upper abdomen and mediastinum."""

import numpy as np

from ctaseg_training.simulation.heart.anatomy import Heart, Part
from ctaseg_training.simulation.heart.canvas import Canvas
from ctaseg_training.simulation.heart.protocol import Protocol


def _norm(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(a * a + b * b)


def _periodic(position: np.ndarray, period: float) -> np.ndarray:
    """The distance to the nearest multiple of `period`."""
    return np.abs(position - period * np.round(position / period))


class Chest:
    """Paints itself on a canvas, in proportions that are drawn anew each time."""

    def __init__(self, canvas: Canvas, heart: Heart, parts: np.ndarray, protocol: Protocol) -> None:
        self.canvas, self.rng, self.parts, self.protocol = canvas, canvas.rng, parts, protocol
        rng, (low, high) = self.rng, heart.bounds.tolist()
        x, self.y, self.z = (np.ascontiguousarray(axis) for axis in np.moveaxis(canvas.heart_points, -1, 0))
        self.spine = float(heart.descending_at[1]) + rng.uniform(8, 24)
        middle = float(heart.descending_at[0]) - rng.uniform(16, 30)
        self.x = x - middle - (self.spine - self.y) * rng.uniform(-0.1, 0.15)
        self.bottom, front, back = low[2], low[1] - rng.uniform(-7, 10), self.spine + rng.uniform(25, 45)
        taper = 1 - 0.5 * ((self.z - 20) / 140).clip(0, 1.3) ** 2
        across = np.abs(self.x) / (taper * max(rng.uniform(110, 150), high[0] - middle + 12))
        deep = np.abs(self.y - (front + back) / 2 - 40 * (1 - taper)) / (taper * (back - front) / 2)
        self.cavity = (np.cbrt(across * across * across + deep * deep * deep) - 1) * 95
        self.in_front = self.y < (front + back) / 2 - 40
        self.soft = rng.uniform(30, 70)
        self.blotches = canvas.noise(rng.uniform(10, 24), lattice=True)

    def paint(self) -> None:
        self._wall()
        self._lungs()
        self._abdomen()
        self._mediastinum()
        self._bones()

    def _wall(self) -> None:
        canvas, rng = self.canvas, self.rng
        muscles = rng.uniform(10, 26) + 4 * self.blotches + (self.y - self.spine).clip(0, 15)
        canvas.paint(self.cavity - muscles - rng.uniform(4, 40), self.protocol.fat - 10)
        canvas.paint(np.maximum(self.cavity - muscles, -self.cavity + 1), self.soft + 12 * self.blotches)

    def _lungs(self) -> None:
        canvas, rng, parts = self.canvas, self.rng, self.parts
        width = np.where(self.y < -15, rng.uniform(-4, 16), rng.uniform(6, 20)) + 2 * self.blotches
        lungs = np.maximum.reduce(
            [
                self.cavity,
                rng.uniform(0, 1) ** 3 * 9 - 1 - parts[Part.PERICARDIUM] + self.blotches.clip(0, None),
                rng.uniform(0.5, 3) - parts[Part.DISTAL_AORTA],
                width.astype(np.float32) - np.abs(self.x),
                21 - _norm(self.x, (self.y - self.spine).clip(None, 0)),
            ]
        )
        if not canvas.shows(lungs):
            return
        canvas.paint(lungs, rng.uniform(-920, -680) + 25 * self.blotches)
        radius = (3.6 - _norm(np.abs(self.x) - 50, _norm(self.y - 35, self.z - 15)) / 40).clip(0.9, None)
        vessels = canvas.strands(rng.uniform(7, 12)) - canvas.full(radius * rng.uniform(0.7, 1.3))
        canvas.paint(
            np.maximum(vessels, canvas.full(lungs)),
            rng.choice([self.protocol.pulmonary, self.protocol.aorta]),
        )
        if rng.random() < 0.15:  # fluid or collapsed lung
            level = (
                self.spine
                + rng.uniform(-50, 20)
                - self.y
                + 12 * self.blotches
                + rng.uniform(-0.5, 0.5) * self.x
            )
            canvas.paint(np.maximum(lungs - 1, level), rng.uniform(0, 110))

    def _abdomen(self) -> None:
        canvas, rng = self.canvas, self.rng
        right = self.bottom + rng.uniform(0, 55) - _norm(self.x + 68, self.y - 15) ** 2 / rng.uniform(70, 130)
        left = (
            self.bottom + rng.uniform(-15, 25) - _norm(self.x - 70, self.y - 30) ** 2 / rng.uniform(80, 150)
        )
        middle = (
            self.bottom + rng.uniform(0, 14) - 0.004 * (self.x * self.x) - 0.5 * (self.y - 30).clip(0, None)
        )
        below = np.maximum(0.8 * (self.z - np.maximum.reduce([right, left, middle])), self.cavity)
        if not canvas.shows(below):
            return
        canvas.paint(below, self.soft)
        canvas.paint(below + 3, self.protocol.fat)
        liver = np.maximum(below + rng.uniform(0, 3), 0.7 * (self.x + self.y - rng.uniform(10, 70)))
        organs = np.maximum(below + 5, 14 * canvas.noise(24, lattice=True) - 2)
        canvas.paint(organs, 40 + 0.2 * self.protocol.aorta * np.abs(self.blotches))
        canvas.paint(organs + 12, rng.choice([-950, 10, self.protocol.aorta * 0.6]))
        canvas.paint(liver, rng.uniform(35, 150) + rng.uniform(0, 12) * self.blotches)

    def _mediastinum(self) -> None:
        canvas, rng = self.canvas, self.rng
        gullet = (
            _norm(self.x - rng.uniform(-2, 12), self.y - self.spine + 30) - rng.uniform(5, 10) + self.blotches
        )
        canvas.paint(gullet, self.soft)
        canvas.paint(gullet + rng.uniform(4, 10), -900)
        fork = rng.uniform(55, 72) - self.z
        airways = _norm(0.8 * (np.abs(self.x) - fork.clip(0, None)), self.y - rng.uniform(42, 52))
        canvas.paint(airways - rng.uniform(7, 10) + 0.13 * fork.clip(0, None), -960)
        mammary = _norm(np.abs(self.x) - rng.uniform(20, 32), self.cavity - 1) - rng.uniform(1.2, 1.8)
        canvas.paint(np.where(self.in_front, mammary, 30), self.protocol.aorta)

    def _bones(self) -> None:
        canvas, rng, x, z = self.canvas, self.rng, np.abs(self.x), self.z + self.rng.uniform(0, 30)
        behind = self.y - self.spine
        discs = 2.5 - _periodic(z, rng.uniform(21, 27))
        arch = np.abs(_norm(x, behind - 25) - 11) - 3
        processes = np.minimum(_norm(x, (behind - 45) / 5) - 3, _norm(x / 7, behind - 30) - 4)
        body = _norm(x, behind) - rng.uniform(14, 20)
        ribs = _norm(self.cavity - 5, 0.6 * _periodic(z - 0.4 * behind, rng.uniform(25, 33))) - rng.uniform(
            3.5, 5
        )
        cartilage = self.in_front & (x < rng.uniform(50, 85))
        sternum = _norm(self.cavity - 8, (x - rng.uniform(6, 13)).clip(0, None)) - rng.uniform(4.5, 7)
        canvas.paint(np.minimum(body, np.where(cartilage, ribs, 12)), rng.uniform(60, 170))
        bones = np.minimum.reduce(
            [
                np.maximum(np.minimum.reduce([body, arch, processes]), discs),
                np.where(cartilage, ribs + 3 + 3 * self.blotches, np.maximum(ribs, 18 - x)),
                np.where(self.in_front, np.maximum(sternum, self.bottom - self.z), 30),
            ]
        )
        if canvas.shows(bones):
            canvas.paint(bones, rng.uniform(350, 1000))
            canvas.paint(bones + rng.uniform(1, 2), rng.uniform(80, 320) + 60 * canvas.noise(1.5))
