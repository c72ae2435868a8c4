//! Vectors and quaternions (x, y, z, w) as plain arrays.

use core::array::from_fn;

pub(super) type Vector = [f64; 3];
pub(super) type Quaternion = [f64; 4];

/// `a` plus `b` times `factor`.
pub(super) fn plus(a: Vector, b: Vector, factor: f64) -> Vector {
    from_fn(|axis| a[axis] + b[axis] * factor)
}

pub(super) fn minus(a: Vector, b: Vector) -> Vector {
    plus(a, b, -1.0)
}

pub(super) fn scaled(a: Vector, factor: f64) -> Vector {
    a.map(|part| part * factor)
}

pub(super) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub(super) fn length([x, y, z]: Vector) -> f64 {
    libm::sqrt(x * x + y * y + z * z)
}

pub(super) fn capped(a: Vector, limit: f64) -> Vector {
    scaled(a, limit / length(a).max(limit))
}

fn product([ax, ay, az, aw]: Quaternion, [bx, by, bz, bw]: Quaternion) -> Quaternion {
    let (a, b) = ([ax, ay, az], [bx, by, bz]);
    let [x, y, z] = plus(plus(cross(a, b), a, bw), b, aw);
    [x, y, z, aw * bw - ax * bx - ay * by - az * bz]
}

/// `rot` after a further turn about the direction of `turn`, by its length in radians.
pub(super) fn turned(rot: Quaternion, turn: Vector) -> Quaternion {
    let angle = length(turn);
    if angle == 0.0 {
        return rot;
    }
    let [x, y, z] = scaled(turn, libm::sin(angle / 2.0) / angle);
    product([x, y, z, libm::cos(angle / 2.0)], rot)
}

/// The shortest turn that takes `from` to `to`.
pub(super) fn turn_between([x, y, z, w]: Quaternion, to: Quaternion) -> Vector {
    let [x, y, z, w] = product(to, [-x, -y, -z, w]);
    let sine = length([x, y, z]);
    if sine == 0.0 {
        return [0.0; 3];
    }
    let angle = 2.0 * libm::atan2(sine, w.abs());
    scaled([x, y, z], if w < 0.0 { -angle } else { angle } / sine)
}
