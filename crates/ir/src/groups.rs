//! A list for each handle, all in one allocation.

use std::marker::PhantomData;

use cranelift_entity::EntityRef;

#[derive(Clone, Debug)]
pub struct Groups<K, V> {
    /// The list of handle `k` is `items[bounds[k]..bounds[k + 1]]`.
    bounds: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Groups<K, V> {
    /// Groups pairs by their handle, which is below `count`, and keeps their order. Calls `pairs` twice.
    pub fn new<I: Iterator<Item = (K, V)>>(count: usize, pairs: impl Fn() -> I) -> Self {
        let mut bounds = vec![0u32; count + 2];
        let mut filler = None;
        pairs().for_each(|(key, item)| {
            bounds[key.index() + 2] += 1;
            filler = Some(item);
        });
        for index in 1..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let mut items = filler.map_or_else(Vec::new, |item| vec![item; bounds[count + 1] as usize]);
        pairs().for_each(|(key, item)| {
            let next = &mut bounds[key.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Groups { bounds, items, key: PhantomData }
    }

    /// The list of a handle; empty for one made since.
    #[inline]
    pub fn get(&self, key: K) -> &[V] {
        match self.bounds.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
