// A vector of structs that is walked by index, in a loop that the compiler unrolls.
struct Node {
    value: u64,
    next: usize,
    _payload: [u64; 6],
}

#[inline(never)]
fn walk(nodes: &[Node], steps: usize) -> u64 {
    let (mut at, mut sum) = (0, 0);
    for _ in 0..steps {
        sum += nodes[at].value;
        at = nodes[at].next;
    }
    sum
}

fn main() {
    let count = 1 << 15;
    let mut nodes = Vec::with_capacity(count); // the nodes
    for i in 0..count {
        nodes.push(Node { value: i as u64, next: (i * 1664525 + 1013904223) % count, _payload: [0; 6] });
    }
    println!("{}", walk(&nodes, 8 * count));
}
