"""GeMSS against MQsoft's published cycles, and Gui and Quartz against published rates.

Both sets of figures come from other CPUs. Signing starts from the seed.
"""

from ..case import NO_GOAL, Case
from ..peers.cache import Peer

MQSOFT = Peer("MQsoft", "(round 3; published cycles on a Skylake, which is another CPU)", ())
PAPER = Peer("paper", "(Maximov; published rates on a Core i7-8650U, which is another CPU)", ())

# n, the degree, the cycles of keypair, sign and verify, and the goal for sign.
CYCLES = {
    "gemss128": (174, 513, 19.6e6, 608e6, 106e3, 2.5),
    "bluegemss256": (358, 129, 152e6, 248e6, 680e3, 2),
    "redgemss128": (177, 17, 16.3e6, 2.05e6, 141e3, 1.3),
}

# n, the degree, root findings a signature, and signatures and verifications a second.
RATES = {
    "quartz": (103, 129, 10.9, 30.7, 42276),
    "quartzr": (103, 129, 6.4, 51.6, 42706),
    "gui94": (94, 17, 10.9, 1227.2, 56672),
    "gui95": (95, 9, 8.2, 7528.0, 70178),
    "gui96": (96, 5, 8.0, 25725.2, 66113),
    "gui127": (127, 9, 10.9, 5312.8, 36551),
    "gui94r": (94, 17, 6.3, 2114.3, 57599),
    "gui95r": (95, 9, 4.7, 12365.6, 70561),
    "gui96r": (96, 5, 4.7, 35941.1, 64471),
    "gui127r": (127, 9, 6.3, 8431.4, 36883),
    "gui184": (184, 33, 5.4, 163.0, 30849),
    "gui312": (312, 129, 5.5, 5.7, 6030),
    "gui448": (448, 513, 6.6, 0.4, 2273),
    "gui184r": (184, 33, 3.2, 262.0, 32495),
    "gui312r": (312, 129, 3.0, 10.0, 6066),
    "gui448r": (448, 513, 3.3, 0.8, 2329),
    "gui80a": (112, 5, 6.3, 25778.9, 44629),
    "gui80b": (120, 5, 4.7, 30333.1, 53124),
    "gui112a": (160, 5, 4.7, 16954.3, 38268),
    "gui112b": (176, 5, 4.7, 14501.2, 28385),
    "gui128a": (184, 5, 6.3, 11134.8, 22914),
    "gui128b": (190, 5, 4.7, 13009.0, 26303),
    "gui128c": (224, 5, 4.7, 10642.4, 17985),
    "gui192a": (252, 5, 9.4, 4602.0, 7138),
    "gui192b": (288, 5, 4.7, 6329.8, 10322),
    "gui192c": (304, 5, 4.6, 5864.6, 8989),
    "gui256a": (352, 5, 8.2, 1556.1, 3156),
    "gui256b": (368, 5, 6.3, 1984.9, 3891),
    "gui256c": (380, 5, 4.7, 2467.6, 5186),
}


def case(
    name: str, n: int, degree: int, peer: Peer, goals: dict[str, float], **their: float
) -> Case:
    # The attempts vary, so a round has as many messages as about a second allows.
    messages = 512 if degree <= 33 else 48 if degree <= 129 else 16 if n < 256 else 8
    defines = {
        "PEER": peer.name,
        "IN_CYCLES": str(int(peer is MQSOFT)),
        "MESSAGES": str(messages),
        "ELEMENT_BYTES": str(-(-n // 8)),
        **{f"THEIR_{what.upper()}": str(figure) for what, figure in their.items()},
    }
    return Case(name, goals, "hfe.c", defines, lambda: [peer])


GEMSS_CASES = [
    case(
        name,
        n,
        degree,
        MQSOFT,
        {"keypair": 2, "sign": goal, "verify": 1.5},
        keypair=keypair,
        sign=sign,
        verify=verify,
    )
    for name, (n, degree, keypair, sign, verify, goal) in CYCLES.items()
]
GUI_CASES = [
    case(
        name,
        n,
        degree,
        PAPER,
        {"sign": NO_GOAL, "verify": NO_GOAL},
        root_findings=findings,
        sign=sign,
        verify=verify,
    )
    for name, (n, degree, findings, sign, verify) in RATES.items()
]
