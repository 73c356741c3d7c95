// A library that leaks from two implementations of one trait.
pub struct Ledger<T> { entries: Vec<Box<T>> }
pub struct Journal { text: String }

pub trait Record { fn record(&mut self, amount: u64); }

impl Record for Ledger<u64> {
    #[inline(never)]
    fn record(&mut self, amount: u64) { self.entries.push(Box::new(amount)); }
}

impl Record for Journal {
    #[inline(never)]
    fn record(&mut self, amount: u64) { self.text += &amount.to_string(); }
}

#[no_mangle]
pub extern "C" fn ledger_lose(count: u64) {
    let mut ledger = Ledger { entries: Vec::new() };
    let mut journal = Journal { text: String::new() };
    for amount in 0..count {
        ledger.record(amount);
        journal.record(amount);
    }
    std::mem::forget(std::hint::black_box((ledger, journal)));
}
