/** A hierarchical bit set of small non-negative integers. `findNext` takes logarithmic time at any distance. */
export class BitSet {
  #words = new Uint32Array(0);
  /** The indices of the non-zero elements of `#words`. Undefined while the set fits in one word. */
  #summary: BitSet | undefined;
  #nonZeroWordCount = 0;

  /** Sets the capacity to `size` bits, and removes the members that are >= `size`. */
  resize(size: number): void {
    this.fill(size, 32 * this.#words.length - size, false);
    const oldWords = this.#words;
    this.#words = resizeWords(oldWords, Math.ceil(size / 32));
    if (size > 32 && !this.#summary) {
      this.#summary = new BitSet();
      this.#summary.resize(1);
      this.#summary.fill(0, 1, oldWords[0] > 0);
    }
    this.#summary?.resize(this.#words.length);
  }

  get isEmpty(): boolean {
    return this.#nonZeroWordCount === 0;
  }

  has(member: number): boolean {
    return (this.#words[member >> 5] & (1 << member)) !== 0;
  }

  /** Adds (`isMember`) or removes the `count` consecutive integers starting at `first`. */
  fill(first: number, count: number, isMember: boolean): void {
    for (let bit = first, end = first + count; bit < end; bit = (bit | 31) + 1) {
      const wordIndex = bit >> 5;
      // JavaScript shifts modulo 32, so `mask` has ones from `bit` to `end` or to the end of the word, if sooner.
      const mask = (-1 >>> (32 - Math.min(end - bit, 32))) << bit;
      const oldWord = this.#words[wordIndex];
      const word = isMember ? oldWord | mask : oldWord & ~mask;
      this.#words[wordIndex] = word;
      if ((oldWord === 0) === (word === 0)) continue;
      this.#nonZeroWordCount += isMember ? 1 : -1;
      this.#summary?.fill(wordIndex, 1, isMember);
    }
  }

  /** Returns the smallest member >= `start`, or -1 if there is none. */
  findNext(start: number): number {
    const remainingBits = this.#words[start >> 5] & (-1 << start);
    if (remainingBits !== 0) return (start & ~31) + findLowestBit(remainingBits);
    const wordIndex = this.#summary?.findNext((start >> 5) + 1) ?? -1;
    return wordIndex < 0 ? -1 : 32 * wordIndex + findLowestBit(this.#words[wordIndex]);
  }

  /** Returns the smallest non-member >= `start`, or `limit` if that is smaller. */
  findNextGap(start: number, limit = Number.POSITIVE_INFINITY): number {
    for (let bit = start; bit < limit; bit = (bit | 31) + 1) {
      const gaps = ~this.#words[bit >> 5] & (-1 << bit);
      if (gaps !== 0) return Math.min((bit & ~31) + findLowestBit(gaps), limit);
    }
    return limit;
  }

  /** Calls `visit` with each range [first, end) of consecutive members, in ascending order. */
  forEachRun(visit: (first: number, end: number) => void): void {
    for (let first = this.findNext(0), end = 0; first >= 0; first = this.findNext(end)) {
      end = this.findNextGap(first);
      visit(first, end);
    }
  }
}

function findLowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

/** Returns a copy of `words`, truncated or zero-padded to `length`. */
export function resizeWords(words: Uint32Array, length: number): Uint32Array<ArrayBuffer> {
  const copy = new Uint32Array(length);
  copy.set(words.subarray(0, length));
  return copy;
}
