"""What a model must beat to have learned anything."""

import cv2
import numpy as np

from poseit_sim.models.interface import Readings


class Majority:
    """Gives every example the same answer: the share of grasps that held."""

    def features(self, readings: Readings) -> np.ndarray:
        return np.empty(0)

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        self._share = targets.mean(axis=0)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self._share, (len(features), *self._share.shape))


class Regression:
    """Logistic regression on a shortcut: something that goes with the label without sensing the grasp."""

    thread_safe = True
    _class_weight: str | None = None

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        from sklearn.dummy import DummyClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        regression = make_pipeline(
            StandardScaler(), LogisticRegression(max_iter=2000, class_weight=self._class_weight)
        )
        self._classifier = (regression if np.ptp(targets) else DummyClassifier()).fit(features, targets)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._classifier.predict_proba(features) @ self._classifier.classes_


class FirstFrame(Regression):
    """Sees a thumbnail of the first tactile frame, where nothing has moved yet."""

    _class_weight = "balanced"

    def features(self, readings: Readings) -> np.ndarray:
        return cv2.resize(readings["tactile"][0], (8, 6), interpolation=cv2.INTER_AREA).ravel().astype(float)


class ClipLength(Regression):
    """A threshold on the whole clip's duration, which no model sees: the leak that a window closes."""

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        from sklearn.tree import DecisionTreeClassifier

        self._classifier = DecisionTreeClassifier(max_depth=1, class_weight="balanced").fit(features, targets)


class GripForce(Regression):
    """Sees the commanded force and no sensor."""

    def features(self, readings: Readings) -> np.ndarray:
        return np.log1p([readings.meta.get("grip_force") or 0.0])
