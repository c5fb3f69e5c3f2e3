//! Loads, stores and atomics. Cranelift has no masks or gathers, so those go lane by lane, with no branch: a lane that
//! is off gets a harmless address.

use cranelift_codegen::ir::{AtomicRmwOp, BlockArg, InstBuilder, MemFlagsData, Type, Value, types};
use lanewright_ir::AtomicKind;
use smallvec::smallvec;

use super::{PIECE_BYTES, Pieces, Translator, piece_type};
use crate::graph::Node;
use crate::vir::{Ty, Vop};

/// With no promise of alignment.
const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Which lanes are on, one bit for each.
#[derive(Clone, Copy)]
enum Active {
    Known(u64),
    Bits(Value),
}

impl Translator<'_> {
    pub(super) fn load(&mut self, ty: Ty, bytes: u8, address: Value, offset: i32) -> Pieces {
        let element = piece_type(ty).lane_type();
        let loaded = match bytes {
            1 => self.emit().uload8(element, ACCESS, address, offset),
            2 => self.emit().uload16(element, ACCESS, address, offset),
            _ => self.emit().load(element, ACCESS, address, offset),
        };
        let piece = if ty.is_scalar() { loaded } else { self.emit().splat(piece_type(ty), loaded) };
        smallvec![piece; self.piece_count(ty)]
    }

    pub(super) fn store(&mut self, bytes: u8, args: &[Node]) -> Pieces {
        let address = self.scalar(args[0]);
        let value = if self.vir[args[1]].ty.is_scalar() { self.scalar(args[1]) } else { self.first_lane(args[1]) };
        let value = if self.type_of(value).is_int() { self.resize(value, integer(bytes)) } else { value };
        self.emit().store(ACCESS, value, address, 0);
        Pieces::new()
    }

    pub(super) fn load_lanes(&mut self, ty: Ty, bytes: u8, args: &[Node]) -> Pieces {
        let (first, count) = (self.scalar(args[0]), self.piece_count(ty));
        let size = if bytes < 4 { 4 * bytes } else { PIECE_BYTES as u8 };
        let whole = |this: &mut Self| {
            let piece = |index: usize| {
                let start = this.load_start(piece_type(ty), size, first, index as i32 * i32::from(size));
                this.extend_to_words(start, bytes)
            };
            (0..count).map(piece).collect()
        };
        self.whole_or_by_lane(args[1], whole, |this, active| {
            this.load_each(ty, active, |this, lane| this.emit().iadd_imm_s(first, lane as i64 * i64::from(bytes)))
        })
    }

    pub(super) fn store_lanes(&mut self, bytes: u8, args: &[Node]) -> Pieces {
        let (first, pieces) = (self.scalar(args[0]), self.pieces(args[1]));
        let whole = |this: &mut Self| {
            for (index, &piece) in (0..).zip(&pieces) {
                let low_bytes = |at: usize| (at / usize::from(bytes) * 4 + at % usize::from(bytes)) % PIECE_BYTES;
                let (packed, size) =
                    if bytes < 4 { (this.pick_bytes([piece; 2], low_bytes), 4 * bytes) } else { (piece, 16) };
                this.store_start(packed, size, first, index * i32::from(size));
            }
            Pieces::new()
        };
        self.whole_or_by_lane(args[2], whole, |this, active| {
            for lane in 0..this.lanes {
                let own = this.emit().iadd_imm_s(first, lane as i64 * i64::from(bytes));
                if let Some(address) = this.address_if_on(active, lane, own) {
                    let element = this.lane(&pieces, lane);
                    this.emit().store(ACCESS, element, address, 0);
                }
            }
            Pieces::new()
        })
    }

    pub(super) fn gather(&mut self, ty: Ty, args: &[Node]) -> Pieces {
        let (base, offsets, active) = (self.scalar(args[0]), self.pieces(args[1]), self.active(args[2]));
        self.load_each(ty, active, |this, lane| {
            let offset = this.lane(&offsets, lane);
            let offset =
                if this.type_of(offset) == types::I64 { offset } else { this.emit().sextend(types::I64, offset) };
            this.emit().iadd(base, offset)
        })
    }

    fn active(&mut self, mask: Node) -> Active {
        self.vir.constant(mask).map_or_else(|| Active::Bits(self.bits(mask)), Active::Known)
    }

    /// Takes `whole` if all of the mask's lanes are on, as they mostly are.
    fn whole_or_by_lane(
        &mut self,
        mask: Node,
        whole: impl FnOnce(&mut Self) -> Pieces,
        by_lane: impl FnOnce(&mut Self, Active) -> Pieces,
    ) -> Pieces {
        let all = (1 << self.lanes) - 1;
        let bits = match self.active(mask) {
            Active::Known(bits) if bits == all => return whole(self),
            known @ Active::Known(_) => return by_lane(self, known),
            Active::Bits(bits) => bits,
        };
        let [full, partial, after] = [(); 3].map(|()| self.cursor.func.dfg.make_block());
        let (missing, is_cold) = (self.emit().bxor_imm_u(bits, all as i64), self.is_cold());
        self.emit().brif(missing, partial, &[], full, &[]);
        let go_on = |this: &mut Self, results: &Pieces| {
            this.emit().jump(after, &Vec::from_iter(results.iter().copied().map(BlockArg::Value)));
        };
        self.start_block(full, is_cold);
        let results = whole(self);
        go_on(self, &results);
        self.start_block(partial, true);
        let results = by_lane(self, Active::Bits(bits));
        go_on(self, &results);
        self.start_block(after, is_cold);
        let dfg = &mut self.cursor.func.dfg;
        results.iter().map(|&result| dfg.append_block_param(after, dfg.value_type(result))).collect()
    }

    /// `None` if the lane is known to be off.
    fn address_if_on(&mut self, active: Active, lane: usize, address: Value) -> Option<Value> {
        match active {
            Active::Known(bits) => (bits >> lane & 1 == 1).then_some(address),
            Active::Bits(bits) => {
                let sink = self.sink;
                let (is_on, sink) =
                    (self.emit().band_imm_u(bits, 1 << lane), self.emit().stack_addr(types::I64, sink, 0));
                Some(self.emit().select(is_on, address, sink))
            }
        }
    }

    /// Lanes that are off get anything.
    fn load_each(&mut self, ty: Ty, active: Active, mut address: impl FnMut(&mut Self, usize) -> Value) -> Pieces {
        self.vector_of(ty, |this, lane| {
            let own = address(this, lane);
            let address = this.address_if_on(active, lane, own).unwrap_or(this.frame);
            this.emit().load(piece_type(ty).lane_type(), ACCESS, address, 0)
        })
    }

    /// The elements of this size at the start of a piece, each in a lane of at least 32 bits.
    fn extend_to_words(&mut self, piece: Value, bytes: u8) -> Value {
        let steps = match bytes {
            1 => &[types::I8X16, types::I16X8][..],
            2 => &[types::I16X8],
            _ => &[],
        };
        steps.iter().fold(piece, |piece, &ty| {
            let narrow = self.cast(piece, ty);
            self.emit().uwiden_low(narrow)
        })
    }

    /// A piece that starts with 4, 8, 12 or 16 bytes from memory.
    fn load_start(&mut self, ty: Type, bytes: u8, address: Value, offset: i32) -> Value {
        if usize::from(bytes) == PIECE_BYTES {
            return self.emit().load(ty, ACCESS, address, offset);
        }
        let start = self.emit().load(integer(bytes.min(8)), ACCESS, address, offset);
        let piece = self.emit().scalar_to_vector(if bytes == 4 { types::I32X4 } else { types::I64X2 }, start);
        let mut piece = self.cast(piece, types::I32X4);
        if bytes == 12 {
            let third = self.emit().load(types::I32, ACCESS, address, offset + 8);
            piece = self.emit().insertlane(piece, third, 2);
        }
        self.cast(piece, ty)
    }

    /// Writes the first 4, 8, 12 or 16 bytes of a piece.
    fn store_start(&mut self, piece: Value, bytes: u8, address: Value, offset: i32) {
        let parts = match bytes {
            4 => &[(types::I32X4, 0)][..],
            8 => &[(types::I64X2, 0)],
            12 => &[(types::I64X2, 0), (types::I32X4, 2)],
            _ => {
                self.emit().store(ACCESS, piece, address, offset);
                return;
            }
        };
        for &(ty, lane) in parts {
            let piece = self.cast(piece, ty);
            let part = self.emit().extractlane(piece, lane);
            self.emit().store(ACCESS, part, address, offset + 4 * i32::from(lane));
        }
    }

    pub(super) fn load_row(&mut self, bytes: u8, address: Node) -> Value {
        let address = self.scalar(address);
        self.load_start(types::I32X4, bytes, address, 0)
    }

    pub(super) fn store_rows(&mut self, bytes: u8, args: &[Node]) -> Pieces {
        for (piece, &address) in self.pieces(args[0]).into_iter().zip(&args[1..]) {
            let address = self.scalar(address);
            self.store_start(piece, bytes, address, 0);
        }
        Pieces::new()
    }

    pub(super) fn atomic(&mut self, op: Vop, ty: Ty, args: &[Node]) -> Pieces {
        let operands: Pieces = args.iter().map(|&arg| self.scalar(arg)).collect();
        match (op, &operands[..]) {
            (Vop::Atomic(kind), &[address, operand]) => {
                let kind = if kind == AtomicKind::Add { AtomicRmwOp::Add } else { AtomicRmwOp::Xchg };
                smallvec![self.emit().atomic_rmw(piece_type(ty), ACCESS, kind, address, operand)]
            }
            (_, &[address, expected, new]) => smallvec![self.emit().atomic_cas(ACCESS, address, expected, new)],
            // Cranelift keeps accesses in their order, and so does an x86 CPU, but for a load after a store.
            (Vop::Fence { after_stores: false }, _) if cfg!(target_arch = "x86_64") => Pieces::new(),
            _ => {
                self.emit().fence();
                Pieces::new()
            }
        }
    }
}

fn integer(bytes: u8) -> Type {
    Type::int_with_byte_size(bytes.into()).expect("an access has the size of an integer")
}
