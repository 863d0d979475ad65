"""A guard who remembers the last 200 things that happened, and answers within a frame."""

import memrt

EVENTS = {
    3: "Aria went to the armoury.",
    10: "Aria picked up the silver key.",
    25: "Borin went to the tavern.",
    40: "Aria went to the north tower.",
    55: "Aria gave the silver key to Borin.",
}
QUESTIONS = {30: "Where is the silver key?", 45: "Where is the silver key?", 59: "Who has the silver key?"}

guard = memrt.load().memory(capacity=200)
for frame in range(60):
    if frame in EVENTS:
        guard.add(EVENTS[frame])
    if frame in QUESTIONS:
        print(f"frame {frame}: {QUESTIONS[frame]} {guard.ask(QUESTIONS[frame]).text or 'No idea.'}")
