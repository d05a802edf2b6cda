(* Written by bellman-verify. *)

(** The words of every exported statement, and the steps of every exported proof.

    To believe a theorem, read its statement and Part 1. Part 2 holds only what proofs use, and Coq checks that. *)

From Coq Require Export Reals.
From Coq Require Import Lra Lia ClassicalEpsilon.
Open Scope R_scope.

(** * Part 1. Definitions *)

(** ** Numbers. Every number is real, and an integer is a real that is [whole]. *)

Definition decide (P : Prop) : bool := if excluded_middle_informative P then true else false.
Definition indicator (P : Prop) : R := if decide P then 1 else 0.
Definition the_number (P : R -> Prop) : R := epsilon (inhabits 0) P.

Definition whole (x : R) : Prop := exists z : Z, x = IZR z.
Definition floor (x : R) : R := IZR (Int_part x).
Definition ceil (x : R) : R := - floor (- x).
Definition modulo (x y : R) : R := x - floor (x / y) * y.

(** An odd root of a negative number is negative. *)
Definition signed_root (n : nat) (x : R) : R :=
  if decide (x > 0) then exp (ln x / INR n) else if decide (x < 0) then - exp (ln (- x) / INR n) else 0.
Definition root (n : nat) (x : R) : R := match n with 1%nat => x | 2%nat => sqrt x | _ => signed_root n x end.

(** x to the power y. If x is negative, it is meant for a whole y. *)
Definition power (x y : R) : R :=
  if decide (x > 0) then exp (y * ln x)
  else if decide (x < 0) then (if decide (modulo y 2 > 0) then -1 else 1) * exp (y * ln (- x))
  else if decide (y > 0) then 0 else 1.

(** ** Loops over k = 0, 1, ..., n - 1. There is no step if n is not positive. *)

Fixpoint repeated {S : Type} (step : S -> R -> S) (start : S) (n : nat) : S :=
  match n with O => start | S m => step (repeated step start m) (INR m) end.
Definition iterate {S : Type} (step : S -> R -> S) (start : S) (n : R) : S :=
  repeated step start (Z.to_nat (Int_part n)).

Definition sum_below (f : R -> R) : R -> R := iterate (fun s k => s + f k) 0.
Definition prod_below (f : R -> R) : R -> R := iterate (fun s k => s * f k) 1.
(** The first k at which f is greatest. *)
Definition argmax_below (f : R -> R) : R -> R := iterate (fun best k => if decide (f k > f best) then k else best) 0.

Definition is_index (k n : R) : Prop := whole k /\ 0 <= k < n.
Definition all_below (P : R -> Prop) (n : R) : Prop := forall k, is_index k n -> P k.
Definition some_below (P : R -> Prop) (n : R) : Prop := exists k, is_index k n /\ P k.

(** The first index at which P fails, if there is one. *)
Definition first_not (P : R -> Prop) (n : R) : R := the_number (fun k => is_index k n /\ all_below P k /\ ~ P k).

(** ** Lists and ranges. The entries of [xs] are [item xs k], for the indices k below [len xs]. *)

Record sequence (A : Type) := listing { len : R; item : R -> A }.
Arguments listing {A}.
Arguments len {A}.
Arguments item {A}.

Definition below (n : R) := listing n (fun k => k).
Definition range (a b : R) := listing (b - a) (fun k => a + k).

Definition every {A} (xs : sequence A) (P : A -> Prop) := all_below (fun k => P (item xs k)) (len xs).
Definition some {A} (xs : sequence A) (P : A -> Prop) := some_below (fun k => P (item xs k)) (len xs).
Definition sum {A} (xs : sequence A) (f : A -> R) := sum_below (fun k => f (item xs k)) (len xs).
Definition prod {A} (xs : sequence A) (f : A -> R) := prod_below (fun k => f (item xs k)) (len xs).
Definition greatest {A} (xs : sequence A) (f : A -> R) := f (item xs (argmax_below (fun k => f (item xs k)) (len xs))).
Definition least {A} (xs : sequence A) (f : A -> R) := f (item xs (argmax_below (fun k => - f (item xs k)) (len xs))).

(** As in Python, a negative index or end of a slice counts from the end of a list of n entries. *)
Definition position (n k : R) : R := if decide (k >= 0) then k else k + n.
Definition slice_end (n k : R) : R :=
  if decide (k >= 0) then (if decide (k <= n) then k else n) else Rmax (k + n) 0.

(** ** Laws. A variable is a [distribution]: its atoms in increasing order, with their masses. *)

Record distribution := atoms { n_atoms : R; atom_at : R -> R; mass_at : R -> R }.

Definition is_distribution (Z : distribution) : Prop :=
  whole (n_atoms Z) /\ 1 <= n_atoms Z /\
  all_below (fun k => mass_at Z k > 0) (n_atoms Z) /\ sum_below (mass_at Z) (n_atoms Z) = 1 /\
  all_below (fun k => atom_at Z k < atom_at Z (k + 1)) (n_atoms Z - 1).

(** A law gives each function its expectation, and has a least and a greatest value. *)
Record law := law_with { E : (R -> R) -> R; lowest : R; highest : R }.

Coercion law_of (Z : distribution) : law := {|
  E f := sum (below (n_atoms Z)) (fun k => mass_at Z k * f (atom_at Z k));
  lowest := least (below (n_atoms Z)) (atom_at Z);
  highest := greatest (below (n_atoms Z)) (atom_at Z) |}.

Definition point_mass (z : R) : law := {| E f := f z; lowest := z; highest := z |}.

(** The law of r + g Z. *)
Definition shift (Z : law) (r g : R) : law := {|
  E f := E Z (fun z => f (r + g * z));
  lowest := r + g * (if decide (g >= 0) then lowest Z else highest Z);
  highest := r + g * (if decide (g >= 0) then highest Z else lowest Z) |}.

(** The mixture that gives Y the weight w, and X the rest. *)
Definition towards (X Y : law) (w : R) : law := {|
  E f := (1 - w) * E X f + w * E Y f;
  lowest := if decide (w = 0) then lowest X else if decide (w = 1) then lowest Y else Rmin (lowest X) (lowest Y);
  highest := if decide (w = 0) then highest X else if decide (w = 1) then highest Y else
    Rmax (highest X) (highest Y) |}.

(** The mixture of n parts. One of weight zero is given an end that cannot pass those of the others. *)
Definition mixture (n : R) (weight : R -> R) (part : R -> law) : law := {|
  E f := sum (below n) (fun k => weight k * E (part k) f);
  lowest := least (below n) (fun k =>
    if decide (weight k = 0) then greatest (below n) (fun j => lowest (part j)) else lowest (part k));
  highest := greatest (below n) (fun k =>
    if decide (weight k = 0) then least (below n) (fun j => highest (part j)) else highest (part k)) |}.

(** X if P holds, and else Y. *)
Definition either (P : Prop) (X Y : law) : law := {|
  E f := if decide P then E X f else E Y f;
  lowest := if decide P then lowest X else lowest Y;
  highest := if decide P then highest X else highest Y |}.

(** ** Statistics *)

Definition mean (Z : law) : R := E Z (fun z => z).
Definition moment (Z : law) (n : nat) : R := E Z (fun z => z ^ n).
Definition central_moment (Z : law) (n : nat) : R := E Z (fun z => (z - mean Z) ^ n).
Definition variance (Z : law) : R := central_moment Z 2.
Definition std (Z : law) : R := sqrt (variance Z).
Definition skewness (Z : law) : R := central_moment Z 3 / std Z ^ 3.
Definition kurtosis (Z : law) : R := central_moment Z 4 / variance Z ^ 2.
Definition entropic (Z : law) (rate : R) : R := ln (E Z (fun z => exp (rate * z))) / rate.
Definition cdf (Z : law) (x : R) : R := E Z (fun z => indicator (z <= x)).

(** The lower quantile. For a level in (0, 1], [quantile_exists] and [quantile_unique] show that there is just one. *)
Definition is_quantile (Z : law) (level x : R) : Prop := E Z (fun z => indicator (z < x)) < level /\ cdf Z x >= level.
Definition quantile (Z : law) (level : R) : R := the_number (is_quantile Z level).
Definition median (Z : law) : R := quantile Z (1 / 2).

(** The mean of the lowest [level] of the mass. *)
Definition cvar (Z : law) (level : R) : R :=
  quantile Z level - E Z (fun z => Rmax (quantile Z level - z) 0) / level.

Definition is_expectile (Z : law) (level x : R) : Prop :=
  E Z (fun z => (z - x) * (if decide (z > x) then level else 1 - level)) = 0.
Definition expectile (Z : law) (level : R) : R := the_number (is_expectile Z level).

(** ** An MDP without a start or a horizon. States and actions are indices. *)

Record dynamics := moves { n_states : R; n_actions : R; chance_of : R -> R -> R -> R; reward_of : R -> R -> R -> R }.

(** * Part 2. The steps of proofs *)

Ltac cases := unfold indicator, decide in *; repeat destruct excluded_middle_informative.

(** ** Logic *)

Lemma by_contradiction (P : Prop) : (~ P -> False) -> P.
Proof. exact (NNPP P). Qed.
Lemma restated (P : Prop) : P -> P.
Proof. auto. Qed.
Lemma chosen (P : R -> Prop) : (exists x, P x) -> P (the_number P).
Proof. apply epsilon_spec. Qed.
Lemma not_and_left {P Q : Prop} : ~ P -> ~ (P /\ Q). Proof. tauto. Qed.
Lemma not_and_right {P Q : Prop} : ~ Q -> ~ (P /\ Q). Proof. tauto. Qed.
Lemma not_or {P Q : Prop} : ~ P -> ~ Q -> ~ (P \/ Q). Proof. tauto. Qed.
Lemma not_implies {P Q : Prop} : P -> ~ Q -> ~ (P -> Q). Proof. tauto. Qed.
Lemma not_not {P : Prop} : P -> ~ ~ P. Proof. tauto. Qed.
Lemma vacuous {P Q : Prop} : ~ P -> P -> Q. Proof. tauto. Qed.
Lemma regardless {P Q : Prop} : Q -> P -> Q. Proof. tauto. Qed.
Lemma if_true {P : Prop} (a b : R) : P -> (if decide P then a else b) = a. Proof. cases; tauto. Qed.
Lemma if_false {P : Prop} (a b : R) : ~ P -> (if decide P then a else b) = b. Proof. cases; tauto. Qed.
Lemma same_claim {P Q : Prop} : P = Q -> P -> Q. Proof. now intros ->. Qed.

(** ** Signs. A path knows, of each of its polynomials, which of the three signs it may have. *)

Inductive signs := Never | Neg | Zero | NonPos | Pos | NonZero | NonNeg | Any.

Definition relates (s : signs) (a b : R) : Prop :=
  match s with
  | Never => False | Neg => a < b | Zero => a = b | NonPos => a <= b
  | Pos => a > b | NonZero => a <> b | NonNeg => a >= b | Any => True
  end.
Definition has_sign s x := relates s x 0.

Definition may_fall s := match s with Neg | NonPos | NonZero | Any => true | _ => false end.
Definition may_vanish s := match s with Zero | NonPos | NonNeg | Any => true | _ => false end.
Definition may_rise s := match s with Pos | NonZero | NonNeg | Any => true | _ => false end.
Definition signs_with (n z p : bool) :=
  if p then (if z then (if n then Any else NonNeg) else if n then NonZero else Pos)
  else if z then (if n then NonPos else Zero) else if n then Neg else Never.

Section Tables.
  Local Open Scope bool_scope.
  Local Notation n := may_fall.
  Local Notation z := may_vanish.
  Local Notation p := may_rise.
  Definition is_among s t := implb (n s) (n t) && implb (z s) (z t) && implb (p s) (p t).
  Definition other_signs s := signs_with (negb (n s)) (negb (z s)) (negb (p s)).
  Definition common_signs s t := signs_with (n s && n t) (z s && z t) (p s && p t).
  Definition product_signs s t := signs_with (n s && p t || p s && n t) (z s || z t) (n s && n t || p s && p t).
  Definition sum_signs s t := signs_with (n s || n t) (z s && z t || n s && p t || p s && n t) (p s || p t).
  Definition square_signs s := signs_with false (z s) (n s || p s).
  Definition integer_signs (k : Z) := match k with Z0 => Zero | Zpos _ => Pos | Zneg _ => Neg end.
End Tables.

Lemma relates_minus s a b : has_sign s (a - b) <-> relates s a b.
Proof. destruct s; simpl; lra. Qed.
Lemma relates_among s t {a b} : relates s a b -> is_among s t = true -> relates t a b.
Proof. destruct s, t; simpl; intros; try discriminate; try tauto; lra. Qed.
Lemma relates_other s {a b} : ~ relates s a b <-> relates (other_signs s) a b.
Proof. destruct s; simpl; lra. Qed.

(** The step [fork]: where one case is absurd, the other holds. *)
Lemma sign_otherwise s x : (has_sign s x -> False) -> has_sign (other_signs s) x.
Proof. apply relates_other. Qed.
Lemma sign_never x : has_sign Never x -> False.
Proof. auto. Qed.
Lemma sign_integer k : has_sign (integer_signs k) (IZR k).
Proof. destruct k; [reflexivity | now apply IZR_lt | now apply IZR_lt]. Qed.
Lemma sign_any x : has_sign Any x.
Proof. exact I. Qed.
Lemma sign_common s t {x} : has_sign s x -> has_sign t x -> has_sign (common_signs s t) x.
Proof. destruct s, t; cbn; try tauto; lra. Qed.
Lemma sign_plus s t {x y} : has_sign s x -> has_sign t y -> has_sign (sum_signs s t) (x + y).
Proof. destruct s, t; cbn; try tauto; lra. Qed.
Lemma sign_times s t {x y} : has_sign s x -> has_sign t y -> has_sign (product_signs s t) (x * y).
Proof.
  assert (x * y = 0 -> x = 0 \/ y = 0) by apply Rmult_integral.
  destruct s, t; cbn; try tauto; intros; subst; try lra; nra.
Qed.
Lemma sign_square s {x} : has_sign s x -> has_sign (square_signs s) (x * x).
Proof. destruct s; cbn; try tauto; nra. Qed.
Lemma sign_restated s t c {x y} : has_sign s x -> is_among s t = true -> x = IZR (Zpos c) * y -> has_sign t y.
Proof.
  intros H among ->. apply (relates_among s t) in H; auto.
  assert (0 < IZR (Zpos c)) by now apply IZR_lt. destruct t; cbn in *; try tauto; nra.
Qed.

(** The step [absurd]: terms that are not negative, one of them positive, sum to zero. *)
Lemma sign_absurd s {x} : has_sign s x -> may_vanish s = false -> x = 0 -> False.
Proof. destruct s; cbn; intros; try discriminate; lra. Qed.

Lemma compared s t {a b} : has_sign s (a - b) -> is_among s t = true -> relates t a b.
Proof. rewrite relates_minus. apply relates_among. Qed.
Lemma relates_not s t {a b} : relates s a b -> is_among s (other_signs t) = true -> ~ relates t a b.
Proof. rewrite relates_other. apply relates_among. Qed.
Lemma compared_not s t {a b} : has_sign s (a - b) -> is_among s (other_signs t) = true -> ~ relates t a b.
Proof. rewrite relates_other. apply compared. Qed.
Lemma sign_of_other s {a b} : ~ relates s a b -> has_sign (other_signs s) (a - b).
Proof. now rewrite relates_minus, relates_other. Qed.
Lemma sign_of_gap s {a b} : relates s a b -> has_sign s (a - b).
Proof. apply relates_minus. Qed.

(** ** The value of a formula, as a quotient of polynomials *)

Definition is_ratio (e n d : R) : Prop := d <> 0 /\ e * d = n.

Ltac ratios := unfold is_ratio; intros; repeat match goal with H : _ /\ _ |- _ => destruct H end; subst.
Ltac ratio := ratios; split; [auto using Rmult_integral_contrapositive_currified, pow_nonzero | try ring].

Lemma ratio_self x : is_ratio x x 1. Proof. split; lra. Qed.
Lemma ratio_plus {a b n d m e} : is_ratio a n d -> is_ratio b m e -> is_ratio (a + b) (n * e + m * d) (d * e).
Proof. ratio. Qed.
Lemma ratio_minus {a b n d m e} : is_ratio a n d -> is_ratio b m e -> is_ratio (a - b) (n * e - m * d) (d * e).
Proof. ratio. Qed.
Lemma ratio_times {a b n d m e} : is_ratio a n d -> is_ratio b m e -> is_ratio (a * b) (n * m) (d * e).
Proof. ratio. Qed.
Lemma ratio_over {a b n d m e} : is_ratio a n d -> is_ratio b m e -> has_sign NonZero m ->
  is_ratio (a / b) (n * e) (d * m).
Proof. cbn. ratio. field. intros ->. lra. Qed.
Lemma ratio_negative {a n d} : is_ratio a n d -> is_ratio (- a) (- n) d.
Proof. ratio. Qed.
Lemma ratio_pow k {a n d} : is_ratio a n d -> is_ratio (a ^ k) (n ^ k) (d ^ k).
Proof. ratio. now rewrite Rpow_mult_distr. Qed.
Lemma ratio_reduced g {a n d m e} : is_ratio a n d -> n = m * g /\ d = e * g -> is_ratio a m e.
Proof. intros [apart <-] [scaled ->]. apply Rmult_neq_0_reg in apart. split; [|apply (Rmult_eq_reg_r g)]; lra. Qed.
Lemma ratio_below {a n d} : is_ratio a n d -> has_sign NonZero d.
Proof. now intros []. Qed.
Lemma remainder a r : a = (a - r) + r.
Proof. ring. Qed.
Lemma ratio_through {a b n d} : a = b -> is_ratio b n d -> is_ratio a n d.
Proof. congruence. Qed.
Lemma ratio_same {a b n d} : is_ratio a n d -> is_ratio b n d -> a = b.
Proof. ratios. apply (Rmult_eq_reg_r d); lra. Qed.
Lemma ratio_sign s t {a n d} : is_ratio a n d -> has_sign s n -> has_sign t d -> has_sign (product_signs s t) a.
Proof.
  ratios. replace a with (a * d * / d) by now field. apply sign_times; auto.
  assert (d * / d = 1) by now field. destruct t; cbn in *; try tauto; nra.
Qed.
Lemma ratio_numerator s t {a n d} : is_ratio a n d -> has_sign s a -> has_sign t d -> has_sign (product_signs s t) n.
Proof. ratios. now apply sign_times. Qed.

Lemma ratio_signed s {a n d} : is_ratio a n d -> has_sign s a -> has_sign s (n * d).
Proof. ratios. assert (0 < d * d) by nra. destruct s; cbn in *; try tauto; nra. Qed.

Lemma abs_positive {x} : x > 0 -> Rabs x = x. Proof. intro. apply Rabs_right. lra. Qed.
Lemma abs_other {x} : ~ x > 0 -> Rabs x = - x. Proof. intro. apply Rabs_left1. lra. Qed.
Lemma max_left {a b} : a >= b -> Rmax a b = a. Proof. intro. apply Rmax_left. lra. Qed.
Lemma max_right {a b} : a <= b -> Rmax a b = b. Proof. apply Rmax_right. Qed.
Lemma min_left {a b} : a <= b -> Rmin a b = a. Proof. apply Rmin_left. Qed.
Lemma min_right {a b} : a >= b -> Rmin a b = b. Proof. intro. apply Rmin_right. lra. Qed.
Lemma times_zero {w} x : w = 0 -> w * x = 0. Proof. intros ->. ring. Qed.

(** ** Whole numbers *)

Ltac integers := repeat match goal with H : whole _ |- _ => destruct H as [? ->] end.

Lemma whole_integer k : whole (IZR k). Proof. now exists k. Qed.
Lemma whole_floor x : whole (floor x). Proof. apply whole_integer. Qed.
Lemma whole_plus {x y} : whole x -> whole y -> whole (x + y).
Proof. intros. integers. rewrite <- plus_IZR. apply whole_integer. Qed.
Lemma whole_minus {x y} : whole x -> whole y -> whole (x - y).
Proof. intros. integers. rewrite <- minus_IZR. apply whole_integer. Qed.
Lemma whole_times {x y} : whole x -> whole y -> whole (x * y).
Proof. intros. integers. rewrite <- mult_IZR. apply whole_integer. Qed.
Lemma whole_negative {x} : whole x -> whole (- x).
Proof. intros. integers. rewrite <- opp_IZR. apply whole_integer. Qed.
Lemma whole_pow k {x} : whole x -> whole (x ^ k).
Proof. intros. integers. rewrite pow_IZR. apply whole_integer. Qed.
Ltac whole_polynomial := repeat lazymatch goal with
  | |- whole (_ + _) => apply whole_plus | |- whole (_ - _) => apply whole_minus
  | |- whole (_ * _) => apply whole_times | |- whole (- _) => apply whole_negative
  | |- whole (_ ^ _) => apply whole_pow | |- whole (IZR _) => apply whole_integer | |- _ => assumption
  end.
Lemma whole_ratio {a n} : is_ratio a n 1 -> whole n -> whole a.
Proof. ratios. now rewrite Rmult_1_r in *. Qed.

Lemma whole_gap {x y} : whole x -> whole y -> x < y -> x + 1 <= y.
Proof. intros ? ? less. integers. apply lt_IZR in less. rewrite <- plus_IZR. apply IZR_le. lia. Qed.

(** The step [use whole]. *)
Lemma whole_not_negative {x} : whole x -> x > -1 -> x >= 0.
Proof. intros w above. pose proof (whole_gap (whole_integer (-1)) w above). lra. Qed.

Lemma whole_positive {x} : whole x -> has_sign Pos x -> has_sign NonNeg (x - 1).
Proof. intros w above. pose proof (whole_gap (whole_integer 0) w above). cbn. lra. Qed.
Lemma floor_bounds x : floor x <= x /\ x < floor x + 1.
Proof. unfold floor. pose proof (base_Int_part x). lra. Qed.
Lemma floor_is {x k} : whole k -> k <= x -> x < k + 1 -> floor x = k.
Proof.
  intros w ? ?. pose proof (floor_bounds x).
  pose proof (whole_gap w (whole_floor x)). pose proof (whole_gap (whole_floor x) w). lra.
Qed.
Lemma floor_whole {x} : whole x -> floor x = x.
Proof. intro. apply floor_is; auto; lra. Qed.
Lemma whole_by_floor {x} : floor x = x -> whole x.
Proof. intros <-. apply whole_floor. Qed.
Lemma not_whole {x} : ~ floor x = x -> ~ whole x.
Proof. auto using floor_whole. Qed.

(** ** Loops *)

Lemma whole_nat n : whole (INR n).
Proof. rewrite INR_IZR_INZ. apply whole_integer. Qed.
Lemma natural {x} : whole x -> 0 <= x -> exists n, x = INR n.
Proof. intros [k ->] sign. exists (Z.to_nat k). rewrite INR_IZR_INZ, Z2Nat.id; auto using le_IZR. Qed.
Lemma index_made {k n} : whole k -> k > -1 -> k < n -> is_index k n.
Proof. intros w above ?. pose proof (whole_not_negative w above). split; auto; lra. Qed.
Lemma index_bounds {k n} : whole n -> is_index k n -> k >= 0 /\ k + 1 <= n.
Proof. intros w (v & ? & less). split; [lra | now apply whole_gap]. Qed.
Lemma index_within {k m n} : m <= n -> is_index k m -> is_index k n.
Proof. unfold is_index. intuition lra. Qed.
Lemma index_earlier_than {j k n} : is_index k n -> is_index j k -> is_index j n.
Proof. unfold is_index. intuition lra. Qed.
Lemma index_last n : is_index (INR n) (INR (S n)).
Proof. rewrite S_INR. pose proof (pos_INR n). split; [apply whole_nat | lra]. Qed.
Lemma index_earlier {k} n : is_index k (INR n) -> is_index k (INR (S n)).
Proof. rewrite S_INR. intros [? ?]. split; auto; lra. Qed.

Lemma iterate_nat {S} (step : S -> R -> S) start n : iterate step start (INR n) = repeated step start n.
Proof. unfold iterate. now rewrite Int_part_INR, Nat2Z.id. Qed.
Fixpoint written_out {S : Type} (step : S -> R -> S) (start : S) (n : nat) : S :=
  match n with O => start | S m => step (written_out step start m) (IZR (Z.of_nat m)) end.
Lemma iterate_written {S} (step : S -> R -> S) start m {n} :
  n = IZR (Z.of_nat m) -> iterate step start n = written_out step start m.
Proof.
  intros ->. rewrite <- INR_IZR_INZ, iterate_nat.
  induction m; cbn [repeated written_out]; now rewrite ?IHm, ?INR_IZR_INZ.
Qed.
Lemma iterate_none {S} (step : S -> R -> S) start {n} : n <= 0 -> iterate step start n = start.
Proof.
  intro. unfold iterate. assert (Int_part n <= 0)%Z by (apply le_IZR; pose proof (base_Int_part n); lra).
  now replace (Z.to_nat (Int_part n)) with O by lia.
Qed.

(** The step [use unfold]. *)
Lemma iterate_last {S} (step : S -> R -> S) start {k n} :
  is_index k n -> n = k + 1 -> iterate step start n = step (iterate step start k) k.
Proof. intros (w & sign & _) ->. destruct (natural w sign) as [m ->]. now rewrite <- S_INR, !iterate_nat. Qed.
Lemma all_none (P : R -> Prop) {n} : n <= 0 -> all_below P n.
Proof. intros ? k [_ ?]. lra. Qed.
Lemma all_last (P : R -> Prop) {k n} : whole k -> n = k + 1 -> all_below P k -> P k -> all_below P n.
Proof.
  intros w -> earlier last j [v ?]. destruct (Rtotal_order j k) as [?|[->|later]]; auto.
  - apply earlier. split; auto; lra.
  - pose proof (whole_gap w v later). lra.
Qed.
Lemma not_all (P : R -> Prop) {k n} : is_index k n -> ~ P k -> ~ all_below P n.
Proof. firstorder. Qed.
Lemma some_found (P : R -> Prop) {n} : ~ all_below (fun k => ~ P k) n -> some_below P n.
Proof. intro H. apply NNPP. intro none. apply H. intros k ? ?. apply none. now exists k. Qed.
Lemma not_some (P : R -> Prop) {n} : all_below (fun k => ~ P k) n -> ~ some_below P n.
Proof. firstorder. Qed.

(** Either every step of a loop ends normally, or one is the first that does not. *)
Lemma first_failure (P : R -> Prop) n : all_below P n \/ exists k, is_index k n /\ all_below P k /\ ~ P k.
Proof.
  apply NNPP. intro none. assert (all : forall m, INR m < n + 1 -> all_below P (INR m)).
  { induction m; intro less. { apply all_none. simpl. lra. }
    rewrite S_INR in less. assert (all_below P (INR m)) by (apply IHm; lra).
    apply (all_last P (whole_nat m) (S_INR m)); auto. apply NNPP. intro. apply none. right. exists (INR m).
    repeat split; auto using whole_nat, pos_INR. lra. }
  apply none. left. intros k (w & sign & less). destruct (natural w sign) as [m ->].
  apply (all (S m)); [rewrite S_INR; lra | apply index_last].
Qed.

Lemma first_fails (P : R -> Prop) n : ~ all_below P n ->
  is_index (first_not P n) n /\ all_below P (first_not P n) /\ ~ P (first_not P n).
Proof. intro. apply (chosen (fun k => is_index k n /\ all_below P k /\ ~ P k)). destruct (first_failure P n); tauto.
  Qed.
Lemma first_found (P : R -> Prop) {k n} : is_index k n -> all_below P k -> ~ P k -> first_not P n = k.
Proof.
  intros index earlier fails. assert (is_index (first_not P n) n /\ all_below P (first_not P n) /\ ~ P (first_not P n))
    as ([? ?] & before & stops) by (unfold first_not, the_number; apply epsilon_spec; now exists k).
  destruct index, (Rtotal_order (first_not P n) k) as [?|[?|?]]; auto;
    [destruct stops; apply earlier | destruct fails; apply before]; split; auto; lra.
Qed.

(** Nothing is asked of the steps after the one that stops a loop. *)
Lemma stopped (goes_on P : R -> Prop) {k} n :
  is_index k n -> ~ goes_on k -> all_below P k -> P k -> all_below (fun j => all_below goes_on j -> P j) n.
Proof.
  intros [w ?] stops earlier last j [v ?] reached. destruct (Rtotal_order j k) as [?|[->|?]]; auto.
  - apply earlier. split; auto; lra.
  - destruct stops. apply reached. split; auto; lra.
Qed.

(** The step [use induction]. *)
Lemma failing_step (P : R -> Prop) {a b} :
  whole a -> whole b -> a <= b -> P a -> ~ P b -> exists t, whole t /\ t >= a /\ t + 1 <= b /\ P t /\ ~ P (t + 1).
Proof.
  intros wa wb less base fails. destruct (natural (whole_minus wb wa)) as [n gap]; [lra|].
  replace b with (a + INR n) in * by lra. clear gap less wb b. induction n.
  - simpl in fails. now rewrite Rplus_0_r in fails.
  - rewrite S_INR, <- Rplus_assoc in *. pose proof (pos_INR n). destruct (classic (P (a + INR n))) as [?|earlier].
    + exists (a + INR n). repeat split; auto using whole_plus, whole_nat; lra.
    + destruct (IHn earlier) as (t & ? & ? & ? & ? & ?). exists t. repeat split; auto; lra.
Qed.

Lemma argmax_found (f : R -> R) {n} : whole n -> n > 0 ->
  is_index (argmax_below f n) n /\ all_below (fun k => f k <= f (argmax_below f n)) n.
Proof.
  intros w positive. destruct (natural w) as [[|m] ->]; [lra | simpl in *; lra |]. clear. unfold argmax_below.
  rewrite iterate_nat. induction m as [|m [inside above]].
  - assert (first : forall b : bool, (if b then 0 else 0) = 0) by now intros []. simpl repeated. rewrite first.
    split; [exact (index_last 0)|]. apply (all_last _ (whole_integer 0)); [simpl | apply all_none |]; lra.
  - remember (S m) as n. simpl repeated. set (best := repeated _ 0 n) in *. clearbody best. cases; split;
      auto using index_last, index_earlier; apply (all_last _ (whole_nat n) (S_INR n)); auto; try lra.
    intros k index. specialize (above k index). simpl in above. lra.
Qed.

Lemma argmax_of_pairs (f : R -> R -> R) n m : whole n -> n > 0 -> whole m -> m > 0 ->
  let top k := f k (argmax_below (f k) m) in
    all_below (fun k => all_below (fun i => f k i <= top (argmax_below top n)) m) n.
Proof.
  intros wn pn wm pm top k row i column.
  exact (Rle_trans _ _ _ (proj2 (argmax_found (f k) wm pm) i column) (proj2 (argmax_found top wn pn) k row)).
Qed.

(** ** Roots, exp and log *)

Lemma exp_times_nat k a : exp (IZR (Z.of_nat k) * a) = exp a ^ k.
Proof.
  rewrite <- INR_IZR_INZ. induction k. { simpl. now rewrite Rmult_0_l, exp_0. }
  rewrite S_INR. simpl. rewrite <- IHk, <- exp_plus. f_equal. ring.
Qed.
Lemma exp_negative a : exp (- a) = 1 / exp a.
Proof. rewrite exp_Ropp. lra. Qed.
Lemma exp_zero a : a = 0 -> exp a = 1.
Proof. intros ->. apply exp_0. Qed.
Lemma exp_more a b x : exp b = x -> exp (a + b) = exp a * x.
Proof. intros <-. apply exp_plus. Qed.
Lemma pow_rises n {x y} : 0 <= x < y -> x ^ S n < y ^ S n.
Proof. intro. induction n; [simpl; lra|]. assert (0 <= x ^ S n) by (apply pow_le; lra). simpl in *. nra. Qed.
Lemma pow_opposite n x : (- x) ^ n = if Nat.even n then x ^ n else - x ^ n.
Proof.
  induction n; [reflexivity|]. rewrite Nat.even_succ, <- Nat.negb_even. simpl. rewrite IHn.
  destruct (Nat.even n); simpl; ring.
Qed.
Lemma exp_share n x : x > 0 -> exp (ln x / INR (S n)) ^ S n = x.
Proof.
  intro. rewrite <- exp_times_nat, <- INR_IZR_INZ. rewrite <- (exp_ln x) at 2 by auto. f_equal. field.
  now apply not_0_INR.
Qed.

(** Each of these is about the root of order n + 1. *)
Definition radicand n := if Nat.even (S n) then NonNeg else Any.

Lemma root_signs n {x} : has_sign (radicand n) x ->
  root (S n) x ^ S n = x /\ (x >= 0 -> root (S n) x >= 0) /\ (x < 0 -> root (S n) x < 0).
Proof.
  destruct n as [|[|n]]; [simpl; lra | |].
  - cbn. intro. pose proof (sqrt_pos x). pose proof (sqrt_sqrt x). lra.
  - unfold radicand, root, signed_root. remember (S (S n)) as m. intro domain.
    pose proof (exp_pos (ln x / INR (S m))). pose proof (exp_pos (ln (- x) / INR (S m))).
    cases; (split; [|lra]); [now apply exp_share | | simpl; nra].
    rewrite pow_opposite, exp_share by lra. destruct (Nat.even (S m)); cbn in domain; lra.
Qed.
Lemma root_pow n {x} : has_sign (radicand n) x -> root (S n) x ^ S n = x.
Proof. apply root_signs. Qed.
Lemma radicand_not_negative n {x} : x >= 0 -> has_sign (radicand n) x.
Proof. unfold radicand. now destruct (Nat.even (S n)). Qed.
Lemma root_not_negative n {x} : x >= 0 -> root (S n) x >= 0.
Proof. intro. apply root_signs; auto using radicand_not_negative. Qed.

(** Two numbers have the same sign. *)
Definition alike (x y : R) : Prop := (x < 0 /\ y < 0) \/ (x = 0 /\ y = 0) \/ (x > 0 /\ y > 0).

Lemma alike_forth s {x y} : alike x y -> has_sign s x -> has_sign s y.
Proof. unfold alike. destruct s; cbn; lra. Qed.
Lemma alike_back s {x y} : alike x y -> has_sign s y -> has_sign s x.
Proof. unfold alike. destruct s; cbn; lra. Qed.

Lemma root_above n {x y} : has_sign (radicand n) x -> y >= 0 -> alike (root (S n) x - y) (x - y ^ S n).
Proof.
  intros domain ?. destruct (root_signs n domain) as (power & up & down). set (r := root (S n) x) in *.
  pose proof (@pow_rises n r y). pose proof (@pow_rises n y r). assert (0 <= y ^ S n) by (apply pow_le; lra).
  assert (r = y -> r ^ S n = y ^ S n) by congruence. unfold alike. lra.
Qed.
Lemma root_is n {x y} : y >= 0 -> y ^ S n = x -> root (S n) x = y.
Proof.
  intros sign <-. assert (power : y ^ S n >= 0) by (apply Rle_ge, pow_le; lra).
  pose proof (root_above n (radicand_not_negative n power) sign). unfold alike in *. lra.
Qed.
Lemma root_is_negative n {x y} : Nat.even (S n) = false -> y < 0 -> y ^ S n = x -> root (S n) x = y.
Proof.
  intros odd ? <-. assert (0 < (- y) ^ S n) by (apply pow_lt; lra).
  destruct (@root_signs n (y ^ S n)) as (power & _ & down); [unfold radicand; now rewrite odd|].
  set (r := root _ _) in *. pose proof (@pow_rises n (- r) (- y)). pose proof (@pow_rises n (- y) (- r)).
  rewrite !pow_opposite, odd in *. lra.
Qed.
Lemma root_positive n x : x > 0 -> root (S n) x = exp (ln x / IZR (Z.of_nat (S n))).
Proof. intro. rewrite <- INR_IZR_INZ. apply root_is; [left; apply exp_pos | now apply exp_share]. Qed.
Lemma exp_over_nat n a : exp (a / IZR (Z.of_nat (S n))) = root (S n) (exp a).
Proof. now rewrite root_positive, ln_exp by apply exp_pos. Qed.

Lemma exp_of_log k n x : x > 0 -> exp (IZR (Z.of_nat k) * (ln x / IZR (Z.of_nat (S n)))) = root (S n) x ^ k.
Proof. intro. now rewrite exp_times_nat, root_positive. Qed.
Lemma power_nat k x : power x (IZR (Z.of_nat k)) = x ^ k.
Proof.
  assert (parity : modulo (IZR (Z.of_nat k)) 2 = if Nat.even k then 0 else 1).
  { unfold modulo. rewrite <- INR_IZR_INZ. destruct (Nat.Even_or_Odd k) as [[j ->]|[j ->]];
      rewrite ?Nat.even_add, Nat.even_mul, ?plus_INR, mult_INR; simpl; rewrite (floor_is (whole_nat j)); lra. }
  unfold power. rewrite parity, !exp_times_nat, <- INR_IZR_INZ.
  destruct (Rtotal_order x 0) as [?|[->|?]].
  - rewrite (exp_ln (- x)), pow_opposite by lra. destruct (Nat.even k); cases; lra.
  - destruct k as [|j]; [simpl; cases; lra|]. pose proof (lt_0_INR (S j) (Nat.lt_0_succ j)). rewrite pow_i by lia.
    cases; lra.
  - now rewrite if_true, exp_ln.
Qed.

Lemma power_fraction k n x : x > 0 -> power x (IZR (Z.of_nat k) / IZR (Z.of_nat (S n))) = root (S n) x ^ k.
Proof. intro. rewrite <- exp_of_log by auto. unfold power. rewrite if_true by auto. f_equal. lra. Qed.
Lemma power_opposite x y : x > 0 -> power x (- y) = 1 / power x y.
Proof. intro. unfold power. rewrite !if_true, <- exp_negative by auto. f_equal. ring. Qed.

(** The logarithm of |x| is y. *)
Definition is_log (x y : R) : Prop := Rabs x = exp y.

Lemma log_one : is_log 1 0.
Proof. unfold is_log. now rewrite exp_0, Rabs_R1. Qed.
Lemma log_positive {x} : x > 0 -> is_log x (ln x).
Proof. intro. unfold is_log. now rewrite exp_ln, abs_positive. Qed.
Lemma log_exp a : is_log (exp a) a.
Proof. apply abs_positive, exp_pos. Qed.
Lemma log_negative {x a} : is_log x a -> is_log (- x) a.
Proof. unfold is_log. now rewrite Rabs_Ropp. Qed.
Lemma log_times {x y a b} : is_log x a -> is_log y b -> is_log (x * y) (a + b).
Proof. unfold is_log. rewrite Rabs_mult, exp_plus. congruence. Qed.
Lemma log_over {x y a b} : is_log x a -> is_log y b -> is_log (x / y) (a - b).
Proof. intros ? H. apply log_times; auto. unfold is_log in *. now rewrite Rabs_inv, exp_Ropp, H. Qed.
Lemma log_pow k {x a} : is_log x a -> is_log (x ^ k) (IZR (Z.of_nat k) * a).
Proof. unfold is_log. rewrite <- RPow_abs, exp_times_nat. congruence. Qed.
Lemma log_root n {x a} : has_sign (radicand n) x -> is_log x a -> is_log (root (S n) x) (a / IZR (Z.of_nat (S n))).
Proof.
  unfold is_log. intros domain H. rewrite exp_over_nat, <- H. symmetry.
  apply root_is; [apply Rle_ge, Rabs_pos|]. now rewrite RPow_abs, root_pow.
Qed.
Lemma log_through {x y a} : x = y -> is_log y a -> is_log x a.
Proof. congruence. Qed.
Lemma log_found {x a} : x > 0 -> is_log x a -> ln x = a.
Proof. unfold is_log. intros positive H. rewrite abs_positive in H by auto. now rewrite H, ln_exp. Qed.

(** ** The step [use mean_value], for any smooth formula in one variable *)

Inductive curve :=
| CConstant (c : R) | CVariable | CNegative (f : curve) | CPow (k : nat) (f : curve)
| CPlus (f g : curve) | CMinus (f g : curve) | CTimes (f g : curve) | COver (f g : curve)
| CExp (f : curve) | CLog (f : curve) | CRoot (n : nat) (f : curve).

Fixpoint curve_at (f : curve) (x : R) : R :=
  match f with
  | CConstant c => c | CVariable => x | CNegative f => - curve_at f x | CPow k f => curve_at f x ^ k
  | CPlus f g => curve_at f x + curve_at g x | CMinus f g => curve_at f x - curve_at g x
  | CTimes f g => curve_at f x * curve_at g x | COver f g => curve_at f x / curve_at g x
  | CExp f => exp (curve_at f x) | CLog f => ln (curve_at f x) | CRoot n f => root (S n) (curve_at f x)
  end.

Fixpoint slope_at (f : curve) (x : R) : R :=
  match f with
  | CConstant _ => 0 | CVariable => 1 | CNegative f => - slope_at f x
  | CPow k f => IZR (Z.of_nat k) * curve_at f x ^ pred k * slope_at f x
  | CPlus f g => slope_at f x + slope_at g x | CMinus f g => slope_at f x - slope_at g x
  | CTimes f g => slope_at f x * curve_at g x + curve_at f x * slope_at g x
  | COver f g => (slope_at f x * curve_at g x - slope_at g x * curve_at f x) / (curve_at g x * curve_at g x)
  | CExp f => exp (curve_at f x) * slope_at f x | CLog f => slope_at f x / curve_at f x
  | CRoot n f => root (S n) (curve_at f x) / (IZR (Z.of_nat (S n)) * curve_at f x) * slope_at f x
  end.

(** It is defined at x if [radicands] is [radicand], and smooth there if it is [smooth_radicand]. *)
Fixpoint allows (radicands : nat -> signs) (f : curve) (x : R) : Prop :=
  match f with
  | CConstant _ | CVariable => True
  | CNegative f | CPow _ f | CExp f => allows radicands f x
  | CPlus f g | CMinus f g | CTimes f g => allows radicands f x /\ allows radicands g x
  | COver f g => allows radicands f x /\ allows radicands g x /\ curve_at g x <> 0
  | CLog f => allows radicands f x /\ curve_at f x > 0
  | CRoot n f => allows radicands f x /\ has_sign (radicands n) (curve_at f x)
  end.
Definition smooth_radicand n := if Nat.even (S n) then Pos else NonZero.

Lemma smooth_is_defined f x : allows smooth_radicand f x -> allows radicand f x.
Proof.
  induction f; simpl; try tauto. unfold smooth_radicand at 2, radicand at 2.
  destruct (Nat.even (S n)); cbn; intuition lra.
Qed.

Lemma root_slope_positive n x : x > 0 -> derivable_pt_lim (root (S n)) x (root (S n) x / (IZR (Z.of_nat (S n)) * x)).
Proof.
  intro. rewrite root_positive by auto. set (k := IZR _). assert (k <> 0) by now apply not_0_IZR.
  apply (derivable_pt_lim_locally_ext (fun y => exp (/ k * ln y)) _ x 0 (2 * x)); [lra | |].
  - intros y ?. rewrite root_positive by lra. fold k. f_equal. lra.
  - replace (ln x / k) with (/ k * ln x) by lra.
    replace (exp (/ k * ln x) / (k * x)) with (exp (/ k * ln x) * (/ k * / x)) by (field; lra).
    apply (derivable_pt_lim_comp (fun y => / k * ln y) exp); [|apply derivable_pt_lim_exp].
    now apply (derivable_pt_lim_scal ln), derivable_pt_lim_ln.
Qed.
Lemma root_opposite n x : Nat.even (S n) = false -> x < 0 -> root (S n) x = - root (S n) (- x).
Proof.
  intros odd ?. apply root_is_negative; auto.
  - rewrite root_positive by lra. apply Ropp_lt_gt_0_contravar, exp_pos.
  - rewrite pow_opposite, odd, root_pow; [lra | apply radicand_not_negative; lra].
Qed.
Lemma root_slope n x : has_sign (smooth_radicand n) x ->
  derivable_pt_lim (root (S n)) x (root (S n) x / (IZR (Z.of_nat (S n)) * x)).
Proof.
  unfold smooth_radicand. intro smooth. destruct (Rlt_dec 0 x); [now apply root_slope_positive|].
  destruct (Nat.even (S n)) eqn:odd; cbn in smooth; [lra|].
  apply (derivable_pt_lim_locally_ext (fun y => - root (S n) (- y)) _ x (2 * x) 0); [lra | |].
  - intros. symmetry. apply root_opposite; auto; lra.
  - rewrite (root_opposite n x) by (auto; lra). set (r := root (S n) (- x)). set (k := IZR (Z.of_nat _)).
    replace (- r / (k * x)) with (- (r / (k * - x) * - (1))) by (field; split; auto; now apply not_0_IZR).
    apply (derivable_pt_lim_opp (fun y => root (S n) (- y))), (derivable_pt_lim_comp Ropp (root (S n))).
    + apply (derivable_pt_lim_opp id), derivable_pt_lim_id.
    + apply root_slope_positive. lra.
Qed.

Lemma curve_slope f x : allows smooth_radicand f x -> derivable_pt_lim (curve_at f) x (slope_at f x).
Proof.
  induction f; cbn [allows slope_at curve_at]; intro.
  - apply derivable_pt_lim_const.
  - apply derivable_pt_lim_id.
  - apply (derivable_pt_lim_opp (curve_at f)); tauto.
  - rewrite <- INR_IZR_INZ. apply (derivable_pt_lim_comp (curve_at f) (fun y => y ^ k)), derivable_pt_lim_pow; tauto.
  - apply (derivable_pt_lim_plus (curve_at f1) (curve_at f2)); tauto.
  - apply (derivable_pt_lim_minus (curve_at f1) (curve_at f2)); tauto.
  - apply (derivable_pt_lim_mult (curve_at f1) (curve_at f2)); tauto.
  - apply (derivable_pt_lim_div (curve_at f1) (curve_at f2)); tauto.
  - apply (derivable_pt_lim_comp (curve_at f) exp), derivable_pt_lim_exp; tauto.
  - replace (slope_at f x / curve_at f x) with (/ curve_at f x * slope_at f x) by lra.
    apply (derivable_pt_lim_comp (curve_at f) ln), derivable_pt_lim_ln; tauto.
  - apply (derivable_pt_lim_comp (curve_at f) (root (S n))), root_slope; tauto.
Qed.

Lemma slope_continuous {f x l} : derivable_pt_lim f x l -> continuity_pt f x.
Proof. intro. apply derivable_continuous_pt. now exists l. Qed.

Lemma root_continuous n g x : (forall y, has_sign (radicand n) (g y)) -> continuity_pt g x ->
  continuity_pt (fun y => root (S n) (g y)) x.
Proof.
  intros domain continuous. destruct (Req_dec (g x) 0) as [zero|].
  - intros e positive. destruct (continuous (e ^ S n)) as (d & ? & near); [now apply pow_lt|].
    exists d. split; auto. intros y close. specialize (near y close). cbn [dist R_met] in *. unfold R_dist in *.
    rewrite zero, (@root_is n 0 0), Rminus_0_r in * by (simpl; lra).
    rewrite <- (root_pow n (domain y)), <- RPow_abs in near. apply Rnot_le_lt. intro.
    assert (e ^ S n <= Rabs (root (S n) (g y)) ^ S n) by (apply pow_incr; lra). lra.
  - apply (continuity_pt_comp g); auto. eapply slope_continuous, root_slope. specialize (domain x).
    unfold radicand, smooth_radicand in *. destruct (Nat.even (S n)); cbn in *; lra.
Qed.

Lemma curve_continuous f g x : continuity_pt g x -> (forall y, allows radicand f (g y)) ->
  continuity_pt (fun y => curve_at f (g y)) x.
Proof.
  intro. induction f; cbn [allows curve_at]; intro defined; auto;
    try (pose (u := fun y => curve_at f (g y)); assert (continuity_pt u x) by apply IHf, defined);
    try (pose (u := fun y => curve_at f1 (g y)); assert (continuity_pt u x) by apply IHf1, defined;
         pose (v := fun y => curve_at f2 (g y)); assert (continuity_pt v x) by apply IHf2, defined).
  - now apply continuity_pt_const.
  - now apply (continuity_pt_opp u).
  - apply (continuity_pt_comp u (fun y => y ^ k)); auto. eapply slope_continuous, derivable_pt_lim_pow.
  - now apply (continuity_pt_plus u v).
  - now apply (continuity_pt_minus u v).
  - now apply (continuity_pt_mult u v).
  - apply (continuity_pt_div u v); auto. apply defined.
  - apply (continuity_pt_comp u exp); auto. eapply slope_continuous, derivable_pt_lim_exp.
  - apply (continuity_pt_comp u ln); auto. eapply slope_continuous, derivable_pt_lim_ln, defined.
  - apply (root_continuous n u); auto. apply defined.
Qed.

Lemma mean_value f {a b} : a < b -> allows radicand f a -> allows radicand f b ->
  exists t, t > a /\ t < b /\ (allows smooth_radicand f t -> alike (slope_at f t) (curve_at f b - curve_at f a)).
Proof.
  intros less at_a at_b. apply NNPP. intro none.
  assert (smooth : forall t, a < t < b -> allows smooth_radicand f t).
  { intros t [? ?]. apply NNPP. intro. apply none. exists t. tauto. }
  (* The function is held constant outside the segment, so that it is continuous at the ends. *)
  pose (clip x := Rmax a (Rmin b x)). pose (g x := curve_at f (clip x)).
  assert (clipped : forall x, (x <= a /\ clip x = a) \/ (a < x < b /\ clip x = x) \/ (b <= x /\ clip x = b)).
  { intro. unfold clip, Rmax, Rmin. repeat destruct Rle_dec; lra. }
  assert (inside : forall x, a <= x <= b -> g x = curve_at f x).
  { intros x ?. unfold g. f_equal. specialize (clipped x). lra. }
  assert (slope : forall t, a < t < b -> derivable_pt_lim g t (slope_at f t)).
  { intros t ?. apply (derivable_pt_lim_locally_ext (curve_at f) g t a b); auto using curve_slope.
    intros. symmetry. apply inside. lra. }
  destruct (MVT g id a b (fun t H => exist _ _ (slope t H)) (fun t _ => exist _ _ (derivable_pt_lim_id t)) less)
    as (t & between & rise).
  - intros x _. apply curve_continuous.
    + intros e ?. exists e. split; auto. intros y [_ near]. cbn in *. unfold R_dist, Rabs in *.
      pose proof (clipped x). pose proof (clipped y). repeat destruct Rcase_abs; lra.
    + intro y. destruct (clipped y) as [[_ ->]|[[? ->]|[_ ->]]]; auto using smooth_is_defined.
  - intros x _. apply (slope_continuous (derivable_pt_lim_id x)).
  - apply none. exists t. cbn in rise. unfold id in rise. rewrite !inside in rise by lra.
    repeat split; try lra. intros _. unfold alike. destruct (Rtotal_order (slope_at f t) 0) as [?|[?|?]]; nra.
Qed.

(** ** The checker's named facts *)

Lemma fact_exp_inverts_log a b : b > 0 -> alike (exp a - b) (a - ln b).
Proof.
  intro. rewrite <- (exp_ln b) at 1 by auto. unfold alike.
  destruct (Rtotal_order a (ln b)) as [less|[->|less]]; try pose proof (exp_increasing _ _ less); lra.
Qed.

Lemma fact_exp_tangent a b : alike (exp a - exp b * (1 + a - b)) ((a - b) ^ 2).
Proof.
  replace (exp a) with (exp b * exp (a - b)) by (rewrite <- exp_plus; f_equal; ring). unfold alike.
  destruct (Req_dec (a - b) 0) as [zero|apart].
  - right. left. rewrite zero, exp_0. nra.
  - right. right. pose proof (exp_ineq1 _ apart). pose proof (exp_pos b). split; nra.
Qed.

(** A function that is zero at c has the sign of (x - c) times that of its slope. *)
Lemma from_zero (f f' : R -> R) c x k : f c = 0 ->
  (forall t, Rmin c x <= t <= Rmax c x -> derivable_pt_lim f t (f' t) /\ alike (f' t) ((t - c) ^ k)) ->
  alike (f x) ((x - c) ^ S k).
Proof.
  intros zero slope. unfold alike in *. destruct (Rtotal_order x c) as [less|[->|less]]; [| simpl; lra |].
  - rewrite Rmin_right, Rmax_left in slope by lra. destruct (MVT_cor2 f f' x c less) as (t & rise & ?); [apply slope|].
    destruct (slope t) as [_ sign]; [lra|].
    replace (t - c) with (- (c - t)) in sign by ring. replace (x - c) with (- (c - x)) by ring.
    pose proof (pow_lt (c - t) k). pose proof (pow_lt (c - x) k). simpl. rewrite pow_opposite in *.
    destruct (Nat.even k); [left | right; right]; split; nra.
  - rewrite Rmin_left, Rmax_right in slope by lra. destruct (MVT_cor2 f f' c x less) as (t & rise & ?); [apply slope|].
    destruct (slope t) as [_ sign]; [lra|]. pose proof (pow_lt (t - c) k). pose proof (pow_lt (x - c) (S k)).
    right. right. split; nra.
Qed.

Lemma alike_through {x y u v} : alike x y -> x = u -> y = v -> alike u v.
Proof. congruence. Qed.

Section Series.
  Let X := CVariable.
  Let minus_term f k c := CMinus f (CTimes (CConstant c) (CPow k X)).
  Let quadratic := minus_term (minus_term (minus_term (CExp X) 0 1) 1 1) 2 (1 / 2).

  Ltac by_slope f c x k := eapply alike_through;
    [apply (from_zero (curve_at f) (slope_at f) c x k); [|intros t ?; split; [apply curve_slope|]] | |]; cbn;
    rewrite ?exp_0, ?ln_1; try tauto; try lra.

  Lemma fact_exp_quadratic a : alike (exp a - 1 - a - a ^ 2 / 2) (a ^ 3).
  Proof. by_slope quadratic 0 a 2%nat. apply (alike_through (fact_exp_tangent t 0)); rewrite ?exp_0; lra. Qed.

  Lemma fact_exp_cubic a : alike (exp a - 1 - a - a ^ 2 / 2 - a ^ 3 / 6) (a ^ 4).
  Proof. by_slope (minus_term quadratic 3%nat (1 / 6)) 0 a 3%nat. apply (alike_through (fact_exp_quadratic t)); lra.
  Qed.

  Lemma fact_log_quadratic a : a > 0 -> alike (ln a - (a - 1) + (a - 1) ^ 2 / 2) ((a - 1) ^ 3).
  Proof.
    intro. assert (0 < Rmin 1 a) by (apply Rmin_pos; lra).
    by_slope (minus_term (minus_term (minus_term (CLog X) 0%nat (-3 / 2)) 1%nat 2) 2%nat (-1 / 2)) 1 a 2%nat.
    assert (t > 0) by lra. apply (@alike_through ((t - 1) ^ 2 * / t) ((t - 1) ^ 2)); [|field; lra|ring].
    pose proof (Rinv_0_lt_compat t). pose proof (pow2_ge_0 (t - 1)). unfold alike.
    right. destruct (Req_dec ((t - 1) ^ 2) 0) as [->|]; [left | right]; nra.
  Qed.
End Series.

Lemma fact_log_tangent a b : a > 0 -> b > 0 -> alike (ln b + (a - b) / b - ln a) ((a - b) ^ 2).
Proof.
  intros. unfold alike. right. destruct (Req_dec a b) as [->|apart]; [left; lra | right; split; [|nra]].
  assert (gap : ln a - ln b <> 0) by (intro; apply apart, ln_inv; lra). apply exp_ineq1 in gap.
  unfold Rminus at 2 in gap. rewrite exp_plus, exp_Ropp, !exp_ln in gap by auto.
  replace ((a - b) / b) with (a * / b - 1) by (field; lra). lra.
Qed.

Lemma fact_root_rises a b n : has_sign (radicand n) a -> alike (root (S n) a - Rabs b) (a - Rabs b ^ S n).
Proof. intro. apply root_above; auto. apply Rle_ge, Rabs_pos. Qed.

(** ** Sums and expectations *)

Lemma sum_linear c f g n : sum_below (fun k => c * f k + g k) n = c * sum_below f n + sum_below g n.
Proof. unfold sum_below, iterate. induction (Z.to_nat _) as [|m IH]; simpl; [|rewrite IH]; ring. Qed.
Lemma sum_zero n : sum_below (fun _ => 0) n = 0.
Proof. unfold sum_below, iterate. induction (Z.to_nat _); simpl; lra. Qed.
Lemma steps_are_indices n j : (j < Z.to_nat (Int_part n))%nat -> is_index (INR j) n.
Proof.
  intro. split; [apply whole_nat | split; [apply pos_INR|]]. rewrite INR_IZR_INZ.
  apply Rlt_le_trans with (floor n); [apply IZR_lt; lia | apply floor_bounds].
Qed.
Lemma sum_monotone f g n : all_below (fun k => f k <= g k) n -> sum_below f n <= sum_below g n.
Proof.
  intro H. unfold sum_below, iterate. generalize (steps_are_indices n). induction (Z.to_nat _) as [|m IH]; simpl; intro.
  - lra.
  - apply Rplus_le_compat; [apply IH | apply H]; auto.
Qed.
Lemma sum_same f g n : all_below (fun k => f k = g k) n -> sum_below f n = sum_below g n.
Proof. intro H. apply Rle_antisym; apply sum_monotone; intros k index; rewrite (H k index); lra. Qed.
Lemma sum_positive f {k n} : whole n -> is_index k n -> f k > 0 -> all_below (fun j => f j >= 0) n -> sum_below f n > 0.
Proof.
  intros w index ? all. destruct (natural w) as [m ->]; [destruct index; lra|]. clear w. induction m.
  { destruct index. simpl in *. lra. }
  assert (earlier : all_below (fun j => f j >= 0) (INR m)) by (intros j ?; now apply all, index_earlier).
  unfold sum_below. rewrite (iterate_last _ _ (index_last m) (S_INR m)). fold (sum_below f).
  pose proof (all _ (index_last m)) as last. simpl in last. destruct (index_bounds (whole_nat _) index) as [? upto].
  rewrite S_INR in upto. destruct (Req_dec k (INR m)) as [->|].
  - assert (sum_below (fun _ => 0) (INR m) <= sum_below f (INR m)) by (apply sum_monotone; intros j ?;
    now apply Rge_le, earlier).
    rewrite sum_zero in *. lra.
  - assert (sum_below f (INR m) > 0); [|lra]. apply IHm; auto. split; [apply index | lra].
Qed.

Lemma total_mass {Z : distribution} : is_distribution Z -> E Z (fun _ => 1) = 1.
Proof. intros (_ & _ & _ & total & _). etransitivity; [|exact total]. apply sum_same. intros k _. apply Rmult_1_r. Qed.
Lemma above_lowest {Z : distribution} {a} :
  is_distribution Z -> a <= lowest Z -> all_below (fun k => a <= atom_at Z k) (n_atoms Z).
Proof.
  intros (w & ? & _) bound k index. destruct (argmax_found (fun k => - atom_at Z k) w) as [_ all]; [lra|].
  specialize (all k index). cbv beta in all.
  change (a <= atom_at Z (argmax_below (fun k => - atom_at Z k) (n_atoms Z))) in bound. lra.
Qed.
Lemma below_highest {Z : distribution} {b} :
  is_distribution Z -> highest Z <= b -> all_below (fun k => atom_at Z k <= b) (n_atoms Z).
Proof.
  intros (w & ? & _) bound k index. destruct (argmax_found (fun k => atom_at Z k) w) as [_ all]; [lra|].
  exact (Rle_trans _ _ _ (all k index) bound).
Qed.
Lemma atom_has_mass {Z : distribution} f : is_distribution Z ->
  E Z (fun z => indicator (z = atom_at Z (argmax_below f (n_atoms Z)))) > 0.
Proof.
  intros (w & ? & positive & _). destruct (argmax_found f w) as [index _]; [lra|]. apply (sum_positive _ w index).
  - specialize (positive _ index). cbn in *. cases; lra.
  - intros k inside. specialize (positive _ inside). cbn in *. cases; lra.
Qed.

(** ** A law as its moments between cuts. This is the expectation of f on the event P. *)

Definition part_of (Z : distribution) (P : R -> Prop) (f : R -> R) : R :=
  sum_below (fun k => mass_at Z k * (indicator (P (atom_at Z k)) * f (atom_at Z k))) (n_atoms Z).

Lemma part_all (Z : distribution) f : E Z f = part_of Z (fun _ => True) f.
Proof. apply sum_same. intros k _. cbn. cases; [ring | tauto]. Qed.
Lemma part_total {Z} : is_distribution Z -> part_of Z (fun _ => True) (fun z => z ^ 0) = 1.
Proof. intros (_ & _ & _ & <- & _). apply sum_same. intros k _. cbn. cases; [ring | tauto]. Qed.
Lemma part_cut Z P t f : part_of Z P f =
  part_of Z (fun z => P z /\ z < t) f + part_of Z (fun z => P z /\ z = t) f + part_of Z (fun z => P z /\ z > t) f.
Proof.
  assert (add : forall f g n, sum_below f n + sum_below g n = sum_below (fun k => 1 * f k + g k) n)
    by (intros; rewrite sum_linear; ring).
  unfold part_of. rewrite !add. apply sum_same. intros k _. cbv beta.
  pose proof (Rtotal_order (atom_at Z k) t). cases; try ring; exfalso; intuition lra.
Qed.
Definition throughout (Z : distribution) (P Q : R -> Prop) : Prop :=
  forall z, lowest Z <= z /\ z <= highest Z /\ P z -> Q z.
Lemma at_atoms {Z P Q} : is_distribution Z -> throughout Z P Q ->
  all_below (fun k => P (atom_at Z k) -> Q (atom_at Z k)) (n_atoms Z).
Proof.
  intros law H k index ?. apply H.
  repeat split; auto; [apply (above_lowest law (Rle_refl _)) | apply (below_highest law (Rle_refl _))]; auto.
Qed.
Lemma part_at_atoms Z (P : R -> Prop) f g :
  all_below (fun k => P (atom_at Z k) -> f (atom_at Z k) = g (atom_at Z k)) (n_atoms Z) ->
    part_of Z P f = part_of Z P g.
Proof. intro H. apply sum_same. intros k index. specialize (H k index). cbv beta in *.
  cases; [rewrite H by auto|]; ring. Qed.
Lemma part_same Z P f g : is_distribution Z -> throughout Z P (fun z => f z = g z) -> part_of Z P f = part_of Z P g.
Proof. intros law H. apply part_at_atoms, (at_atoms law H). Qed.
Lemma part_split Z P t f a b c : part_of Z (fun z => P z /\ z < t) f = a -> part_of Z (fun z => P z /\ z = t) f = b ->
  part_of Z (fun z => P z /\ z > t) f = c -> part_of Z P f = a + b + c.
Proof. intros <- <- <-. apply part_cut. Qed.
Lemma part_linear Z P c f g : part_of Z P (fun z => c * f z + g z) = c * part_of Z P f + part_of Z P g.
Proof. unfold part_of. rewrite <- sum_linear. apply sum_same. intros k _. ring. Qed.
Lemma part_zero Z P : part_of Z P (fun _ => 0) = 0.
Proof. etransitivity; [|apply (sum_zero (n_atoms Z))]. apply sum_same. intros k _. ring. Qed.
Lemma part_empty Z P f : is_distribution Z -> throughout Z P (fun _ => False) -> part_of Z P f = 0.
Proof. intros law H. rewrite <- (part_zero Z P). apply part_same; auto. intros z inside. destruct (H z inside). Qed.
Lemma part_point Z P t f :
  part_of Z (fun z => P z /\ z = t) f = f t * part_of Z (fun z => P z /\ z = t) (fun z => z ^ 0).
Proof.
  rewrite <- Rplus_0_r, <- (part_zero Z (fun z => P z /\ z = t)), <- part_linear. apply part_at_atoms.
  intros k _ [_ ->]. ring.
Qed.
Lemma part_rest Z P t f : part_of Z (fun z => P z /\ z > t) f =
  part_of Z P f - part_of Z (fun z => P z /\ z < t) f - f t * part_of Z (fun z => P z /\ z = t) (fun z => z ^ 0).
Proof. rewrite (part_cut Z P t f), part_point. ring. Qed.
Lemma part_term Z P c k {f a} : part_of Z P f = a ->
  part_of Z P (fun z => c * z ^ k + f z) = c * part_of Z P (fun z => z ^ k) + a.
Proof. intros <-. apply (part_linear Z P c (fun z => z ^ k)). Qed.
(** An identity's term under a measure, and the step that integrates an inequality. *)
Lemma part_not_negative Z P f : is_distribution Z -> throughout Z P (fun z => f z >= 0) -> part_of Z P f >= 0.
Proof.
  intros law H. apply (at_atoms law) in H. destruct law as (_ & _ & positive & _).
  rewrite <- (sum_zero (n_atoms Z)). apply Rle_ge, sum_monotone. intros k index.
  specialize (H k index). specialize (positive k index). cbv beta in *. cases; [apply H in p|]; nra.
Qed.

(** ** Quantiles and expectiles *)

(** The expectations are those of finitely many masses, none negative. *)
Inductive is_finite : ((R -> R) -> R) -> Prop :=
| finite_none e : (forall f, e f = 0) -> is_finite e
| finite_more e rest m z : m >= 0 -> is_finite rest -> (forall f, e f = m * f z + rest f) -> is_finite e.

Lemma finite_same {e e'} : is_finite e -> (forall f, e' f = e f) -> is_finite e'.
Proof. intros [? ?|? rest m z] same; [apply finite_none | apply (finite_more _ rest m z)]; auto; congruence. Qed.
Lemma finite_add {w e e'} : w >= 0 -> is_finite e -> is_finite e' -> is_finite (fun f => w * e f + e' f).
Proof.
  intros share finite other. induction finite as [e H|e rest m z ? ? IH H].
  - apply (finite_same other). intro. rewrite H. ring.
  - refine (finite_more _ _ (w * m) z _ IH _); [nra|]. intro. rewrite H. ring.
Qed.
Lemma finite_point z : is_finite (E (point_mass z)).
Proof. apply (finite_more _ (fun _ => 0) 1 z); [lra | now apply finite_none | intro; simpl; ring]. Qed.
Lemma finite_shift Z r g : is_finite (E Z) -> is_finite (E (shift Z r g)).
Proof.
  simpl. induction 1 as [e H|e rest m z ? ? IH H]; [now apply finite_none|].
  refine (finite_more _ _ m (r + g * z) _ IH _); auto. intro. apply H.
Qed.
Lemma finite_towards X Y w : 1 - w >= 0 -> w >= 0 -> is_finite (E X) -> is_finite (E Y) ->
  is_finite (E (towards X Y w)).
Proof.
  intros rest share x y. apply (finite_same (finite_add rest x (finite_add share y (finite_none _ (fun _ =>
    eq_refl))))).
  intro. simpl. ring.
Qed.
Lemma finite_mixture n weight part :
  all_below (fun k => weight k >= 0 /\ is_finite (E (part k))) n -> is_finite (E (mixture n weight part)).
Proof.
  intro H. simpl. unfold sum, sum_below, iterate. simpl. generalize (steps_are_indices n).
  induction (Z.to_nat _) as [|m IH]; intro index; [now apply finite_none|]. destruct (H (INR m)) as [sign finite]; auto.
  apply (finite_same (finite_add sign finite (IH (fun j less => index j (le_S _ _ less))))). intro. simpl. ring.
Qed.
Lemma finite_distribution {Z} : is_distribution Z -> is_finite (E Z).
Proof.
  intros (_ & _ & positive & _). apply (finite_mixture _ (mass_at Z) (fun k => point_mass (atom_at Z k))).
  intros k index. split; [left; now apply positive | apply finite_point].
Qed.
Lemma sum_of_weights n weight (part : R -> law) :
  all_below (fun k => E (part k) (fun _ => 1) = 1) n -> E (mixture n weight part) (fun _ => 1) = sum_below weight n.
Proof. intro H. apply sum_same. intros k index. simpl. rewrite (H k index). ring. Qed.

Definition is_law (Z : law) : Prop := is_finite (E Z) /\ E Z (fun _ => 1) = 1.
Lemma law_distribution Z : is_distribution Z -> is_law Z.
Proof. split; auto using finite_distribution, total_mass. Qed.
Lemma law_point z : is_law (point_mass z).
Proof. split; auto using finite_point. Qed.
Lemma law_shift Z r g : is_law Z -> is_law (shift Z r g).
Proof. intros []. split; auto using finite_shift. Qed.
Lemma law_towards X Y w : is_law X /\ is_law Y /\ 0 <= w /\ w <= 1 -> is_law (towards X Y w).
Proof. intros ([? x] & [? y] & ? & ?). split; [apply finite_towards; auto | simpl; rewrite x, y]; lra. Qed.
Lemma law_either P X Y : is_law X /\ is_law Y -> is_law (either P X Y).
Proof. unfold is_law. simpl. now destruct (decide P). Qed.
Lemma law_mixture n weight part :
  all_below (fun k => weight k >= 0 /\ is_law (part k)) n /\ sum_below weight n = 1 -> is_law (mixture n weight part).
Proof.
  intros [H total]. split; [apply finite_mixture | rewrite sum_of_weights; auto];
    intros k index; destruct (H k index) as (? & ? & ?); auto.
Qed.

Lemma finite_monotone {e} f g : is_finite e -> (forall z, f z <= g z) -> e f <= e g.
Proof. intros finite less. induction finite as [e H|e rest m z ? ? IH H]; rewrite !H; [|specialize (less z)]; nra. Qed.

Lemma finite_zero {e} : is_finite e -> e (fun _ => 0) = 0.
Proof. induction 1 as [e H|e rest m z ? ? IH H]; rewrite H, ?IH; lra. Qed.

(** The first atom at which the mass within an event reaches a level. *)
Lemma level_reached {e} : is_finite e -> forall level (P : R -> Prop), level > 0 ->
  e (fun z => indicator (P z)) >= level ->
  exists x, e (fun z => indicator (P z /\ z < x)) < level /\ e (fun z => indicator (P z /\ z <= x)) >= level.
Proof.
  induction 1 as [e H|e rest m a mass finite IH H]; intros level P positive reached; rewrite H in reached; [lra|].
  assert (less : forall Q Q' : R -> Prop, (forall z, Q z -> Q' z) ->
    rest (fun z => indicator (Q z)) <= rest (fun z => indicator (Q' z))).
  { intros Q Q' implied. apply finite_monotone; auto. intro z. specialize (implied z). cases; try lra; tauto. }
  pose (before x := rest (fun z => indicator (P z /\ z < x))).
  pose (upto x := rest (fun z => indicator (P z /\ z <= x))).
  assert (early : forall x y, x < y -> upto x <= before y) by (intros; apply less; intuition lra).
  assert (strict : forall x, before x <= upto x) by (intros; apply less; intuition lra).
  assert (bounded : forall x, upto x <= rest (fun z => indicator (P z))) by (intros x;
    apply (less (fun z => P z /\ z <= x) P); tauto).
  assert (0 <= upto a) by (rewrite <- (finite_zero finite); apply (finite_monotone _ _ finite); intro; cases; lra).
  enough (exists x, m * indicator (P a /\ a < x) + before x < level /\ m * indicator (P a /\ a <= x) + upto x >= level)
    as [x ?] by (exists x; now rewrite !H).
  assert (IH' : forall l, l > 0 -> rest (fun z => indicator (P z)) >= l -> exists x, before x < l /\ upto x >= l)
    by (intros; now apply IH).
  clearbody before upto. clear IH less H. set (total := rest _) in *. clearbody total.
  pose proof (strict a). pose proof (bounded a). destruct (classic (P a)) as [inside|outside].
  - unfold indicator at 1 in reached. rewrite if_true in reached by auto.
    destruct (Rlt_dec (before a) level); [destruct (Rlt_dec (m + upto a) level)|].
    + destruct (IH' (level - m)) as (x & ? & ?); try lra. exists x. pose proof (early x a).
      assert (a <= x) by lra. cases; try lra; tauto.
    + exists a. cases; intuition lra.
    + destruct (IH' level) as (x & ? & ?); try lra. exists x. pose proof (early a x). cases; intuition lra.
  - unfold indicator at 1 in reached. rewrite if_false in reached by auto.
    destruct (IH' level) as (x & ? & ?); try lra. exists x. cases; try tauto; lra.
Qed.

Lemma finite_pointwise {e} f g : is_finite e -> (forall z, f z = g z) -> e f = e g.
Proof. intros finite same. apply Rle_antisym; apply finite_monotone; auto; intro; rewrite same; lra. Qed.

Lemma quantile_exists Z level : is_law Z -> 0 < level /\ level <= 1 ->
  is_quantile Z level (quantile Z level).
Proof.
  intros [finite total] [positive ?]. unfold quantile, the_number. apply epsilon_spec.
  destruct (level_reached finite level (fun _ => True) positive) as (x & before & upto).
  - rewrite (finite_pointwise _ (fun _ => 1) finite); [lra | intro; cases; tauto].
  - exists x. split; [erewrite finite_pointwise; [exact before | auto |] | unfold cdf; erewrite finite_pointwise;
    [exact upto | auto |]];
      intro; cbv beta; cases; tauto.
Qed.
Lemma quantile_unique Z level x : is_law Z -> 0 < level /\ level <= 1 -> is_quantile Z level x -> quantile Z level = x.
Proof.
  intros [finite _] _ found. assert (ours : is_quantile Z level (quantile Z level))
    by (unfold quantile, the_number; apply epsilon_spec; now exists x).
  assert (early : forall a b, a < b -> cdf Z a <= E Z (fun z => indicator (z < b)))
    by (intros; unfold cdf; apply finite_monotone; auto; intro; cases; lra).
  pose proof (early x (quantile Z level)). pose proof (early (quantile Z level) x). unfold is_quantile in *. lra.
Qed.

(** The balance falls at a rate from c to 1, so it has just one zero. *)
Lemma balance_falls {e} level c x y : is_finite e -> 0 < c <= level -> c <= 1 - level -> x <= y ->
  let balance x := e (fun z => (z - x) * (if decide (z > x) then level else 1 - level)) in
  c * (y - x) * e (fun _ => 1) <= balance x - balance y <= (y - x) * e (fun _ => 1).
Proof.
  intros finite ? ? ?. cbv zeta beta. induction finite as [e H'|e rest m z ? _ IH H']; rewrite !H'; [lra|].
  set (u := (z - x) * _). set (v := (z - y) * _).
  assert (c * (y - x) <= u - v <= y - x) as [low high] by (unfold u, v; clear IH; cases; nra).
  apply (Rmult_le_compat_l m) in low, high; lra.
Qed.
Lemma expectile_exists Z level : is_law Z -> 0 < level /\ level < 1 ->
  is_expectile Z level (expectile Z level).
Proof.
  intros [finite total] [? ?]. unfold expectile, the_number. apply epsilon_spec. pose (c := level * (1 - level)).
  pose (balance x := E Z (fun z => (z - x) * (if decide (z > x) then level else 1 - level))).
  assert (0 < c) by (unfold c; nra).
  assert (falls : forall x y, x <= y -> c * (y - x) <= balance x - balance y <= y - x).
  { intros x y less. pose proof (balance_falls level c x y finite) as F. cbv zeta beta in F.
    rewrite total, !Rmult_1_r in F. apply F; auto; unfold c; nra. }
  pose (far := Rabs (balance 0) / c). assert (c * far = Rabs (balance 0)) by (unfold far; field; lra).
  assert (- Rabs (balance 0) <= balance 0 <= Rabs (balance 0)) by (unfold Rabs; destruct Rcase_abs; lra).
  assert (0 <= far) by nra. destruct (IVT_cor balance (- far) far) as (x & _ & zero); [| lra | | now exists x].
  - intros x e ?. exists e. split; auto. intros y [_ near]. clearbody balance far c. cbn in *. unfold R_dist in *.
    pose proof (falls x y). pose proof (falls y x). clear - near H1 H6 H7. unfold Rabs in *.
    repeat destruct Rcase_abs; nra.
  - pose proof (falls (- far) 0). pose proof (falls 0 far).
    assert (0 <= balance (- far)) by lra. assert (balance far <= 0) by lra. clearbody balance far. nra.
Qed.
Lemma expectile_unique Z level x : is_law Z -> 0 < level /\ level < 1 ->
  is_expectile Z level x -> expectile Z level = x.
Proof.
  intros law inside found. pose proof (expectile_exists Z level law inside) as ours. destruct law as [finite total].
  set (y := expectile Z level) in *. assert (0 < level * (1 - level)) by nra.
  assert (ordered : forall a b, is_expectile Z level a -> is_expectile Z level b -> a <= b -> b <= a).
  { intros a b first second order. pose proof (balance_falls level (level * (1 - level)) a b finite) as F.
    cbv zeta beta in F. rewrite first, second, total in F. destruct F; auto; nra. }
  pose proof (ordered x y found ours). pose proof (ordered y x ours found). lra.
Qed.

(** ** Richter's reduction: some distribution on k + 1 of the atoms of another has the same k expectations *)

Fixpoint total (f : nat -> R) (n : nat) : R := match n with O => 0 | S m => total f m + f m end.
Fixpoint how_many (s : nat -> bool) (n : nat) : nat :=
  match n with O => O | S m => if s m then S (how_many s m) else how_many s m end.

Lemma total_same f g n : (forall i, (i < n)%nat -> f i = g i) -> total f n = total g n.
Proof. induction n; simpl; intro H; [|rewrite IHn, H]; auto. Qed.
Lemma total_less c f g h n : (forall i, h i = f i - c * g i) -> total h n = total f n - c * total g n.
Proof. intro H. induction n; simpl; [|rewrite IHn, H]; ring. Qed.
Lemma total_zero f n : (forall i, (i < n)%nat -> f i = 0) -> total f n = 0.
Proof. induction n; simpl; intro H; [|rewrite IHn, H]; auto; ring. Qed.
Lemma total_at p g n : (p < n)%nat -> total (fun i => if Nat.eqb i p then g i else 0) n = g p.
Proof.
  induction n; simpl; [lia|]. intro. destruct (Nat.eqb_spec n p) as [->|]; [|rewrite IHn by lia; ring].
  rewrite total_zero; [ring|]. intros i ?. destruct (Nat.eqb_spec i p); [lia | auto].
Qed.
Lemma total_negative f n : (forall i, (i < n)%nat -> f i <= 0) -> total f n <= 0 /\ forall i, (i < n)%nat ->
  total f n <= f i.
Proof.
  induction n; simpl; intro H; [split; [lra | lia]|]. destruct IHn as [? each]; auto. assert (f n <= 0) by auto.
  split; [lra|]. intros i ?. destruct (Nat.eq_dec i n) as [->|]; [|assert (total f n <= f i) by (apply each; lia)]; lra.
Qed.
Lemma total_greatest (f : nat -> R) n : exists p, (p <= n)%nat /\ forall i, (i <= n)%nat -> f i <= f p.
Proof.
  induction n as [|n (p & ? & above)]; [exists O; split; auto; intros [|i] ?; [lra | lia]|].
  destruct (Rle_dec (f (S n)) (f p)); [exists p | exists (S n)]; split; auto; intros i ?;
    (destruct (Nat.eq_dec i (S n)) as [->|]; [|assert (f i <= f p) by (apply above; lia)]; lra).
Qed.
Lemma fewer (s t : nat -> bool) n : (forall i, (i < n)%nat -> t i = true -> s i = true) ->
  (how_many t n <= how_many s n)%nat /\
  forall p, (p < n)%nat -> s p = true -> t p = false -> (how_many t n < how_many s n)%nat.
Proof.
  induction n; simpl; intro H; [split; intros; lia|]. destruct IHn as [? strictly]; auto. specialize (H n (le_n _)).
  split.
  - destruct (t n); [rewrite H | destruct (s n)]; auto; lia.
  - intros p ? yes no. destruct (Nat.eq_dec p n) as [->|]; [rewrite yes, no; lia|].
    assert (how_many t n < how_many s n)%nat by (apply (strictly p); auto; lia).
    destruct (t n); [rewrite H | destruct (s n)]; auto; lia.
Qed.
Lemma without_one s p n :
  (how_many s n <= how_many (fun i => if Nat.eqb i p then false else s i) n + if Nat.ltb p n then 1 else 0)%nat.
Proof.
  induction n; cbn [how_many]; [lia|].
  destruct (Nat.eqb_spec n p), (s n), (Nat.ltb_spec p n), (Nat.ltb_spec p (S n)); lia.
Qed.

(** More than k vectors with k entries are dependent, by Gauss's elimination. *)
Lemma dependent n k : forall (g : nat -> nat -> R) s, (k < how_many s n)%nat -> exists d : nat -> R,
  (forall i, s i = false -> d i = 0) /\ (exists i, (i < n)%nat /\ d i <> 0) /\
  forall j, (j < k)%nat -> total (fun i => d i * g j i) n = 0.
Proof.
  induction k as [|k IH]; intros g s many.
  { assert (exists i, (i < n)%nat /\ s i = true) as (p & ? & yes).
    { induction n; simpl in many; [lia|]. destruct (s n) eqn:?; [exists n | destruct IHn as (i & ? & ?)]; eauto. }
    exists (fun i => if s i then 1 else 0).
    repeat split; [now intros i -> | exists p; rewrite yes; split; auto; lra | lia]. }
  destruct (classic (exists p, (p < n)%nat /\ s p = true /\ g k p <> 0)) as [(p & inside & yes & pivot)|none].
  - destruct (IH (fun j i => g j i - g j p / g k p * g k i) (fun i => if Nat.eqb i p then false else s i))
      as (d & off & (i & ? & moved) & solved).
    { pose proof (without_one s p n). destruct (Nat.ltb p n); lia. }
    pose (c := total (fun i => d i * g k i) n / g k p). exists (fun i => d i - if Nat.eqb i p then c else 0).
    repeat split.
    + intros j no. specialize (off j). destruct (Nat.eqb_spec j p); [congruence | rewrite off; auto; ring].
    + exists i. specialize (off i). destruct (Nat.eqb i p); [tauto | split; auto; lra].
    + intros j ?. rewrite (total_less c (fun i => d i * g j i) (fun i => if Nat.eqb i p then g j i else 0)), total_at;
        auto; [|intro l; destruct (Nat.eqb l p); ring].
      destruct (Nat.eq_dec j k) as [->|]; [unfold c; now field|]. rewrite <- (solved j) by lia. symmetry.
      rewrite (total_less (g j p / g k p) (fun i => d i * g j i) (fun i => d i * g k i)); [unfold c;
        now field | intro; ring].
  - destruct (IH g s) as (d & off & moved & solved); [lia|]. exists d. repeat split; auto. intros j ?.
    destruct (Nat.eq_dec j k) as [->|]; [|apply solved; lia]. apply total_zero. intros i ?.
    destruct (s i) eqn:?; [replace (g k i) with 0; [|apply NNPP; intro; apply none; eauto] | rewrite off; auto]; ring.
Qed.

Definition has_mass (w : nat -> R) (i : nat) : bool := decide (w i > 0).
Lemma few_masses n k (g : nat -> nat -> R) : (forall i, g O i = 1) -> forall w, (forall i, (i < n)%nat -> w i >= 0) ->
  exists v, (forall i, (i < n)%nat -> v i >= 0) /\ (how_many (has_mass v) n <= S k)%nat /\
    forall j, (j < S k)%nat -> total (fun i => v i * g j i) n = total (fun i => w i * g j i) n.
Proof.
  intros ones w. remember (how_many (has_mass w) n) as count eqn:counted. revert w counted.
  induction count as [count IH] using Wf_nat.lt_wf_ind. intros w -> signs.
  destruct (Compare_dec.le_lt_dec (how_many (has_mass w) n) (S k)) as [|many]; [now exists w|].
  destruct (dependent n (S k) g _ many) as (d & off & (l & ? & moved) & solved).
  assert (massless : forall i, w i > 0 \/ d i = 0) by (intro i; specialize (off i); unfold has_mass in off; cases;
    auto).
  assert (exists i, (i < n)%nat /\ d i > 0) as (q & ? & up).
  { apply NNPP. intro none. destruct (total_negative d n) as [_ each]; [intros i ?; apply Rnot_gt_le; eauto|].
    assert (total d n = 0) by (rewrite <- (solved O) by lia; apply total_same; intros; rewrite ones; ring).
    apply none. exists l. split; auto. assert (total d n <= d l) by auto. lra. }
  destruct (total_greatest (fun i => d i / w i) (pred n)) as (p & ? & above). cbv beta in above.
  assert (0 < d p / w p) as rate.
  { apply Rlt_le_trans with (d q / w q); [apply Rdiv_lt_0_compat; destruct (massless q); lra | apply above; lia]. }
  assert (w p > 0) by (destruct (massless p) as [|zero]; auto; rewrite zero in rate; lra).
  assert (d p <> 0) by (intro zero; rewrite zero in rate; lra).
  pose (t := / (d p / w p)). pose (v i := w i - t * d i). assert (0 < t) by now apply Rinv_0_lt_compat.
  destruct (IH (how_many (has_mass v) n)) with (w := v) as (u & ? & ? & same); auto.
  - apply (fewer _ _ n) with (p := p); unfold has_mass, v; try lia.
    + intros i _. destruct (massless i) as [| ->]; cases; auto; lra.
    + now cases.
    + replace (w p - t * d p) with 0 by (unfold t; field; lra). cases; auto; lra.
  - intros i inside. unfold v. destruct (massless i) as [| ->]; [|specialize (signs i inside); lra].
    replace (w i - t * d i) with (w i * t * (d p / w p - d i / w i)) by (unfold t; field; lra).
    assert (d i / w i <= d p / w p) by (apply above; lia). apply Rle_ge. repeat apply Rmult_le_pos; lra.
  - exists u. repeat split; auto. intros j ?. rewrite same by auto.
    rewrite (total_less t (fun i => w i * g j i) (fun i => d i * g j i)), solved; auto; [|intro; unfold v]; ring.
Qed.

Lemma packed (a v : nat -> R) n : (forall i, (i < n)%nat -> v i >= 0) -> exists place : nat -> nat,
  let m := how_many (has_mass v) n in
  (forall j, (j < m)%nat -> (place j < n)%nat /\ v (place j) > 0 /\ ((S j < m)%nat -> (place j < place (S j))%nat)) /\
  forall f : R -> R, total (fun j => v (place j) * f (a (place j))) m = total (fun i => v i * f (a i)) n.
Proof.
  induction n as [|n IH]; intro signs; [exists S; split; simpl; intros; [lia | auto]|].
  destruct IH as (place & each & same); auto. cbn [how_many]. set (m := how_many _ n) in *. cbv zeta in *.
  assert (v n >= 0) by auto. unfold has_mass, decide. destruct excluded_middle_informative.
  - exists (fun j => if Nat.eqb j m then n else place j). split.
    + intros j ?. specialize (each j). destruct (Nat.eqb_spec j m), (Nat.eqb_spec (S j) m); repeat split; auto;
        try lia; apply each; lia.
    + intro f. cbn [total]. rewrite Nat.eqb_refl, <- same. f_equal. apply total_same. intros j ?.
      destruct (Nat.eqb_spec j m); [lia | auto].
  - exists place. split; [intros j ?; destruct (each j) as (? & ? & ?); auto|].
    intro f. cbn [total]. rewrite same. replace (v n) with 0; lra.
Qed.

Lemma sum_as_total f n : sum_below f (INR n) = total (fun i => f (INR i)) n.
Proof. unfold sum_below. rewrite iterate_nat. induction n; simpl; congruence. Qed.
Lemma all_as_naturals (P : R -> Prop) n : all_below P (INR n) <-> forall i, (i < n)%nat -> P (INR i).
Proof.
  split; [intros H i ?; apply H; repeat split; auto using whole_nat, pos_INR, lt_INR|].
  intros H k (w & sign & less). destruct (natural w sign) as [i ->]. auto using INR_lt.
Qed.

Fixpoint agree (X Y : distribution) (fs : list (R -> R)) : Prop :=
  match fs with nil => True | cons f rest => E X f = E Y f /\ agree X Y rest end.

Lemma richter (X : distribution) fs : is_distribution X ->
  (forall Y : distribution, is_distribution Y -> n_atoms Y <= IZR (Z.of_nat (S (length fs))) ->
    lowest X <= lowest Y -> highest Y <= highest X -> agree X Y fs -> False) -> False.
Proof.
  intros law use. pose proof (above_lowest law (Rle_refl _)) as above.
  pose proof (below_highest law (Rle_refl _)) as under.
  pose proof (total_mass law) as one. destruct law as (w & ? & positive & _ & rising).
  destruct (natural w) as [[|n] count]; [lra | simpl in count; lra |]. rewrite count in *.
  replace (INR (S n) - 1) with (INR n) in rising by (rewrite S_INR; ring). rewrite all_as_naturals in *.
  pose (a i := atom_at X (INR i)).
  assert (order : forall i j, (i < j)%nat -> (j < S n)%nat -> a i < a j).
  { unfold a. induction 1 as [|j ? IH]; intro; rewrite S_INR; [|apply Rlt_trans with (1 := IH ltac:(lia))];
    apply rising; lia. }
  pose (g j := List.nth j (cons (fun _ => 1) fs) (fun _ => 0)).
  destruct (few_masses (S n) (length fs) (fun j i => g j (a i))) with (w := fun i => mass_at X (INR i))
    as (v & signs & few & same); [auto | intros; left; now apply positive |].
  destruct (packed a v _ signs) as (place & each & sums). set (m := how_many _ _) in *. clearbody m. cbv zeta in *.
  pose (at_index k := place (Z.to_nat (Int_part k))).
  assert (placed : forall j, at_index (INR j) = place j) by (intro; unfold at_index;
    now rewrite Int_part_INR, Nat2Z.id).
  pose (Y := atoms (INR m) (fun k => a (at_index k)) (fun k => v (at_index k))).
  assert (alike : forall j, (j < S (length fs))%nat -> E X (g j) = E Y (g j)).
  { intros j ?. unfold E, law_of, sum. cbn [len item below n_atoms mass_at atom_at Y]. rewrite count, !sum_as_total.
    rewrite <- same, <- sums by auto. apply total_same. intros. now rewrite placed. }
  assert (mass : sum_below (mass_at Y) (INR m) = 1).
  { rewrite <- one. etransitivity; [|symmetry; apply (alike O); lia]. apply sum_same. intros k _. cbn. ring. }
  destruct m as [|m]; [rewrite sum_as_total in mass; simpl in mass; lra|].
  assert (size : 1 <= INR (S m)) by (apply (le_INR 1); lia).
  assert (within : all_below (fun k => lowest X <= atom_at Y k <= highest X) (INR (S m))).
  { apply all_as_naturals. intros j ?. cbn [atom_at Y]. rewrite placed.
    split; [apply above | apply under]; now apply each. }
  apply (use Y).
  - repeat split; auto; cbn [n_atoms mass_at atom_at Y]; [apply whole_nat | |].
    + apply all_as_naturals. intros j ?. rewrite placed. now apply each.
    + replace (INR (S m) - 1) with (INR m) by (rewrite S_INR; ring). apply all_as_naturals. intros j ?.
      rewrite <- S_INR, !placed. apply order; apply each; lia.
  - rewrite <- INR_IZR_INZ. now apply le_INR.
  - apply within, argmax_found; [apply whole_nat | change (INR (S m) > 0); lra].
  - apply within, argmax_found; [apply whole_nat | change (INR (S m) > 0); lra].
  - assert (rest : forall j, (j < length fs)%nat -> E X (List.nth j fs (fun _ => 0)) = E Y (List.nth j fs (fun _ => 0)))
      by (intros j ?; apply (alike (S j)); lia).
    clearbody Y. clear - rest. induction fs as [|f fs IH]; split; [apply (rest O) | apply IH; intros j ?;
      apply (rest (S j))]; simpl; lia.
Qed.

(** What else the two then share: the expectations of polynomials in the powers that agree, and an atom that has mass.
  *)
Lemma agree_mass X Y : is_distribution X -> is_distribution Y -> E X (fun z => z ^ 0) = E Y (fun z => z ^ 0).
Proof. intros. simpl pow. now rewrite !total_mass. Qed.
Lemma agree_zero (X Y : distribution) : E X (fun _ => 0) = E Y (fun _ => 0).
Proof. now rewrite !part_all, !part_zero. Qed.
Lemma agree_term (X Y : distribution) c f g : E X f = E Y f -> E X g = E Y g ->
  E X (fun z => c * f z + g z) = E Y (fun z => c * f z + g z).
Proof. rewrite !part_all, !part_linear. congruence. Qed.
Lemma agree_same (X Y : distribution) f g : (forall z, f z = g z) -> E X g = E Y g -> E X f = E Y f.
Proof.
  intro H. assert (same : forall Z : distribution, E Z f = E Z g) by (intro; apply sum_same; intros k _; now rewrite H).
  now rewrite !same.
Qed.
Lemma mass_within Y x : is_distribution Y -> E Y (fun z => indicator (z = x)) > 0 -> lowest Y <= x <= highest Y.
Proof.
  intros law mass. apply NNPP. intro. rewrite part_all, (part_same Y _ _ (fun _ => 0)), part_zero in mass; auto; [lra|].
  intros z (? & ? & _). cases; lra.
Qed.
Lemma agree_lowest X Y : is_distribution X -> is_distribution Y -> lowest X <= lowest Y ->
  E X (fun z => indicator (z = lowest X)) = E Y (fun z => indicator (z = lowest X)) -> lowest X = lowest Y.
Proof. intros x y ? same. destruct (mass_within Y (lowest X) y); [rewrite <- same; now apply atom_has_mass | lra]. Qed.
Lemma agree_highest X Y : is_distribution X -> is_distribution Y -> highest Y <= highest X ->
  E X (fun z => indicator (z = highest X)) = E Y (fun z => indicator (z = highest X)) -> highest X = highest Y.
Proof. intros x y ? same. destruct (mass_within Y (highest X) y); [rewrite <- same; now apply atom_has_mass | lra]. Qed.

(** When Coq compares two terms, it is to unfold these last of all. *)
Strategy 50 [sum_below prod_below argmax_below all_below some_below first_not part_of is_distribution is_ratio
  quantile expectile power].
Strategy 100 [iterate decide the_number whole floor signed_root IZR Rminus Rdiv pow Rle Rge Rgt Rabs Rmax Rmin exp ln
  sqrt].
