"""Bends an avatar into a pose whose head and torso directions are exactly known."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array
from crossview_lab.simulation.avatar import Avatar
from crossview_lab.simulation.mesh import Mesh, rotation

STRIDE_M = 1.35
HEAD_CENTRE_FROM_JOINT = np.array([0.02, 0, 0.07])


@dataclass(frozen=True)
class Arm:
    forward: float = 0
    outward: float = 0
    elbow: float = 15
    inward_twist: float = 0


@dataclass(frozen=True)
class Pose:
    torso_deg: float = 0
    head_deg: float = 0
    """Like `torso_deg`, against the world's +x."""
    nod_deg: float = 0
    tilt_deg: float = 0
    lean_deg: float = 0
    strides: float = 0
    pace: float = 0
    """0 stands, 1 walks."""
    seated: bool = False
    straddle_deg: float = 0
    crouch_deg: tuple[float, float] = (0, 0)
    """How far each leg is folded."""
    arms: tuple[Arm, Arm] = (Arm(), Arm())


def random_pose(rng: Generator) -> Pose:
    def arm() -> Arm:
        kind = rng.random()
        if kind < 0.55:
            return Arm(*rng.uniform((-10, -2, 5, 0), (10, 8, 40, 30)))
        if kind < 0.85:
            return Arm(*rng.uniform((-15, 0, 50, 0), (35, 20, 125, 75)))
        return Arm(*rng.uniform((0, 0, 0, -40), (160, 80, 120, 40)))

    torso, left = rng.uniform(0, 360), arm()
    # Sport and work: bending, lunging, kneeling and squatting.
    active = rng.random() < 0.16
    fold = rng.uniform(0, 125, 2) * rng.random() ** 0.5 * active
    return Pose(
        torso_deg=torso,
        head_deg=torso + float(np.clip(rng.normal(0, 38), -85, 85)),
        nod_deg=rng.normal(4, 13),
        tilt_deg=rng.normal(0, 6),
        lean_deg=rng.triangular(-15, 10, 85) if active else rng.normal(2, 5),
        strides=rng.random(),
        pace=rng.uniform(0.6, 1.3) if rng.random() < 0.5 else rng.uniform(0, 0.2),
        seated=not active and rng.random() < 0.1,
        straddle_deg=rng.exponential(10 if active else 3),
        crouch_deg=(fold[0], fold[rng.integers(2)]),
        arms=(left, left if rng.random() < 0.5 else arm()),
    )


def apply_pose(avatar: Avatar, pose: Pose) -> tuple[Mesh, Array]:
    """The posed mesh, standing on the origin, and the centre of its head."""
    local = _joint_rotations(pose)
    rest = avatar.joint_positions
    turns, places = np.empty((len(rest), 3, 3)), rest * (0, 0, 1)
    for joint, (name, parent) in enumerate(zip(avatar.joints, avatar.parents, strict=True)):
        turns[joint] = local.get(name, np.eye(3))
        if parent >= 0:
            places[joint] = places[parent] + turns[parent] @ (rest[joint] - rest[parent])
            if name != "Head":
                turns[joint] = turns[parent] @ turns[joint]
    shifts = places - np.einsum("jab,jb->ja", turns, rest)
    vertex_turns = (avatar.weights @ turns.reshape(-1, 9)).reshape(-1, 3, 3)
    positions = np.einsum("vab,vb->va", vertex_turns, avatar.mesh.positions)
    positions += avatar.weights @ shifts
    normals = np.einsum("vab,vb->va", vertex_turns, avatar.mesh.normals)
    lift = np.array([0, 0, -positions[:, 2].min()])
    head = avatar.joints.index("Head")
    return (
        replace(avatar.mesh, positions=positions + lift, normals=normals),
        places[head] + turns[head] @ HEAD_CENTRE_FROM_JOINT + lift,
    )


def _joint_rotations(pose: Pose) -> dict[str, Array]:
    """Each against its parent, except the head's, which is against the world."""
    twist = (pose.head_deg - pose.torso_deg + 180) % 360 - 180
    joints = {
        "Hips": rotation("z", pose.torso_deg - 0.15 * twist),
        "Spine": rotation("z", 0.15 * twist) @ rotation("y", pose.lean_deg),
        "Neck": rotation("z", 0.45 * twist) @ rotation("y", 0.4 * pose.nod_deg),
        "Head": rotation("z", pose.head_deg)
        @ rotation("y", pose.nod_deg)
        @ rotation("x", pose.tilt_deg),
    }
    for side, sign, arm in (("Left", 1, pose.arms[0]), ("Right", -1, pose.arms[1])):
        phase = 2 * np.pi * (pose.strides + (sign < 0) / 2)
        hip = pose.pace * (6 + 20 * np.cos(phase + 0.2))
        knee = pose.pace * (9 + 52 * np.exp(4 * (np.cos(phase - 4.6) - 1)))
        if pose.seated:
            hip, knee = 85 + hip / 4, 75 + knee / 2
        fold = pose.crouch_deg[sign < 0]
        hip, knee = hip + 0.7 * fold, knee + fold
        joints |= {
            f"{side}UpLeg": rotation("y", -hip) @ rotation("x", sign * pose.straddle_deg),
            f"{side}Leg": rotation("y", knee),
            f"{side}Shoulder": rotation("x", -13 * sign),
            f"{side}Arm": rotation("y", 15 * pose.pace * np.cos(phase) - arm.forward)
            @ rotation("x", (arm.outward - 67) * sign)
            @ rotation("y", arm.inward_twist),
            f"{side}ForeArm": rotation("z", -arm.elbow * sign),
        }
    return joints
