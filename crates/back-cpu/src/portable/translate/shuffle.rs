//! Moves between lanes. A *word* is 32 bits.

use cranelift_codegen::ir::{InstBuilder, Value, types};

use super::{PIECE_BYTES, Pieces, Translator, piece_data};
use crate::graph::Node;
use crate::vir::{Element, Ty};

impl Translator<'_> {
    /// For each byte of the result, `source` names one of the 32 of both pieces.
    pub(super) fn pick_bytes(&mut self, pieces: [Value; 2], source: impl Fn(usize) -> usize) -> Value {
        let [a, b] = pieces.map(|piece| self.cast(piece, types::I8X16));
        let pattern = self.cursor.func.dfg.immediates.push(piece_data(|at| source(at) as u8));
        let picked = self.emit().shuffle(a, b, pattern);
        self.cast(picked, types::I32X4)
    }

    pub(super) fn pick_words(&mut self, pieces: [Value; 2], words: [usize; 4]) -> Value {
        self.pick_bytes(pieces, |at| 4 * words[at / 4] + at % 4)
    }

    /// One piece for every two. A vector of one lane has no second piece.
    pub(super) fn join_pairs(&mut self, pieces: &[Value], words: [usize; 4]) -> Pieces {
        pieces.chunks(2).map(|pair| self.pick_words([pair[0], pair[pair.len() - 1]], words)).collect()
    }

    /// The low or the high words of 64-bit lanes.
    pub(super) fn narrow(&mut self, pieces: &[Value], is_high: bool) -> Pieces {
        self.join_pairs(pieces, [0, 2, 4, 6].map(|word| word + usize::from(is_high)))
    }

    /// 64-bit lanes from their low and their high words.
    pub(super) fn widen(&mut self, low: &[Value], high: &[Value]) -> Pieces {
        let piece = |index: usize| [0, 4, 1, 5].map(|word| word + 2 * (index % 2));
        let count = self.piece_count(Ty::Lanes(Element::I64));
        (0..count).map(|index| self.pick_words([low[index / 2], high[index / 2]], piece(index))).collect()
    }

    pub(super) fn pair(&mut self, low: Node, high: Node) -> Pieces {
        let (low, high) = (self.pieces(low), self.pieces(high));
        self.widen(&low, &high)
    }

    pub(super) fn interleave(&mut self, args: &[Node], size: usize, last: bool) -> Pieces {
        let start = if last { PIECE_BYTES / 2 } else { 0 };
        let source = |at: usize| start + at / size % 2 * PIECE_BYTES + at / (2 * size) * size + at % size;
        self.each_piece(args, |this, pieces| this.pick_bytes([pieces[0], pieces[1]], source))
    }

    pub(super) fn permute(&mut self, vector: Node, indices: Node) -> Pieces {
        let (sources, lanes) = (self.pieces_as(vector, types::I8X16), self.lanes);
        if let Some(known) = self.known_lanes(indices) {
            let both = [sources[0], sources[sources.len() - 1]];
            let words = |piece: &[u64]| std::array::from_fn(|word| piece[word % piece.len()] as usize % lanes);
            return known.chunks(4).map(|piece| self.pick_words(both, words(piece))).collect();
        }
        let [last, spread, steps] =
            [lanes as u64 - 1, 0x0404_0404, 0x0302_0100].map(|bits| self.constant(types::I32X4, bits));
        self.each_piece(&[indices], |this, indices| {
            let words = this.emit().band(indices[0], last);
            let starts = this.emit().imul(words, spread);
            let bytes = this.emit().iadd(starts, steps);
            let bytes = this.cast(bytes, types::I8X16);
            // An index that is past a piece's end picks zero.
            let from_first = this.emit().swizzle(sources[0], bytes);
            let Some(&second) = sources.get(1) else { return from_first };
            let flip = this.constant(types::I8X16, PIECE_BYTES as u64);
            let bytes = this.emit().bxor(bytes, flip);
            let from_second = this.emit().swizzle(second, bytes);
            this.emit().bor(from_first, from_second)
        })
    }
}
