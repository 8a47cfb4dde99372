// The challenges. Each is solved by any network that answers all of its examples rightly.
// Its seed is a random start from which learning succeeds; many others end in a local minimum.

// A kernel with a weight of 1 for each letter of `pattern`. A dot leaves its slot empty.
function kernel(pattern, bias) {
  const weights = [...pattern].map((letter) => (letter === "." ? {} : { [letter]: 1 }));
  return { weights, bias, vote: 1 };
}

function labelled(yes, no) {
  return [...yes.map((text) => [text, 1]), ...no.map((text) => [text, 0])];
}

export const CHALLENGES = [
  {
    title: "Find “not”",
    goal: "The blue frame is a kernel: a tiny pattern finder. It finds “no”. Make it find “not”.",
    hint: "Give t a weight of 1 in slot 3. Then lower the bias until two right letters won’t do.",
    text: "no it is not hot",
    start: { kernels: [kernel("no.", -1)], bias: 0 },
    seed: 13,
    examples: labelled(
      ["not bad", "it is not", "i cannot go", "why not me", "nothing"],
      ["no way", "it is hot", "i can go", "a nut", "lots of snow"],
    ),
  },
  {
    title: "“-ing”, not “in”",
    goal: "Start from nothing. Say yes to words with “-ing”, and no to a mere “in”.",
    hint: "Put i, n and g in the three slots. Which bias passes three right letters, but not two?",
    text: "singing in the rain",
    start: { kernels: [kernel("...", 0)], bias: 0 },
    seed: 14,
    examples: labelled(
      ["going", "sing along", "raining", "i am eating", "reading it"],
      ["i go in", "a long song", "rain", "i am inside", "read it"],
    ),
  },
  {
    title: "Survive a typo",
    goal: "One wrong letter hides “love” from this kernel. Forgive typos, but not other words.",
    hint: "Raise the bias by 1. Then give −1 to the letters that turn it into “live” and “move”.",
    text: "i lpve where i live",
    start: { kernels: [kernel("love", -3)], bias: 0 },
    seed: 16,
    examples: labelled(
      ["i love it", "i lpve it", "we lobe you", "lovr this", "kove it"],
      ["i live here", "move it", "we lost you", "look at this", "i have it"],
    ),
  },
  {
    title: "Two kernels",
    goal: "Say yes to happy reviews. Kernel A finds “fun”, but “not fun” fools it. Add kernel B.",
    hint: "Make kernel B find “not”. Then set its vote to −1, so that it counts against a yes.",
    text: "it was not fun",
    start: { kernels: [kernel("fun", -2), kernel("...", 0)], bias: 0 },
    seed: 14,
    examples: labelled(
      ["so much fun", "it was fun", "fun for all", "a fun day", "funny"],
      ["not much fun", "it was not fun", "not for all", "a dull day", "not funny"],
    ),
  },
];
