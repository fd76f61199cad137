/* SPDX-License-Identifier: Apache-2.0 */

/* The key machine of one link, between a parent and its child. README.md maps it to the C code. */

#ifndef UPSETS
#define UPSETS 3	/* How many rotations, losses, reboots, forgeries and time-outs a run has. */
#endif

/* Once upsets stop, the two ends agree within this many rounds of their timers. */
#define ROUNDS_MAX 8

/* A frame beyond so many in flight is lost. */
#define FRAMES 8

#define PARENT 0
#define CHILD  1
#define PEER   (1 - me)
#define N      node[me]

/* A key is the responder's ephemeral key and the number of updates since. 0 is no key. */
#define EPHEMERALS     16
#define GENERATIONS    8
#define KEY(ephemeral) ((ephemeral) * GENERATIONS)
#define SUCCESSOR(key) ((key) + 1)
#define SLOT(who, key) ((who) * EPHEMERALS + (key) / GENERATIONS)
#define BIT(key)       (1 << ((key) % GENERATIONS))

#define FREE   0
#define WAIT_2 1
#define WAIT_3 2
#define WAIT_4 3
#define DONE   4

#define FROM_UPDATE  1
#define FROM_REKEY   2
#define FROM_CONTACT 3

mtype = { message_1, message_2, message_3, message_4, refusal, hint, hello, update, traffic };
mtype = { arrival, timer, update_due, rekey_due, loss, reboot, forged_hint, forged_frame, fade };

typedef Session {
	unsigned step : 3;
	unsigned secured : 1;
	unsigned age : 2;
	unsigned id : 5;
	unsigned ephemeral : 5
}

typedef Node {
	byte previous, current, next;
	unsigned source : 2;
	bit greeted, doubted, hello_wanted, hello_owed;
	bit update_asked, handshake_asked, rotate_due;
	bit timer_due;
	Session ours;
	/* The peer's handshakes: outside the link, and inside it. */
	Session theirs[2]
}

Node node[2];

/* Frames for each node: the type, the key that secures it, and up to two fields. */
chan air[2] = [FRAMES] of { mtype, byte, byte, byte };

/* Whether the child is a sleeping leaf, which node has the lower address, and whether a parent
 * starts handshakes with a child that it doubts. Each run chooses these at its start. */
bit sleeps, lower, parent_calls;
byte upsets, rounds, ids, ephemerals;

/* For the properties alone: the keys that each node has ever held, and ever made current. */
byte held[2 * EPHEMERALS], used[2 * EPHEMERALS];

/* These are zero between steps. */
mtype action, type;
byte me, key, a, b;
bit secured, old;
/* The sleeper has just sent a frame after which it listens. */
bit awake;

#define PEER_SLEEPS (sleeps && me == PARENT)
#define CAN_REACH   (N.current && (!PEER_SLEEPS || awake))
#define READY(n)    (node[n].greeted && !node[n].doubted)
#define MAY_ROTATE  (READY(me) && !N.previous && N.rotate_due && N.ours.step == FREE && \
		     N.theirs[1].step == FREE && N.theirs[0].step != DONE)
#define AT_REST(n)  (READY(n) && !node[n].previous && !node[n].hello_wanted && \
		     !node[n].update_asked && !node[n].handshake_asked && \
		     node[n].ours.step + node[n].theirs[0].step + node[n].theirs[1].step == FREE)
#define AGREED      (AT_REST(0) && AT_REST(1) && node[0].current == node[1].current)
#define QUIET       (len(air[0]) + len(air[1]) + node[0].timer_due + node[1].timer_due == 0)

#define peer_has_had_the_key (held[SLOT(PEER, N.current)] & BIT(N.current))
#define key_is_new           ((used[SLOT(me, N.next)] & BIT(N.next)) == 0)

inline send(what, inside, first, second)
{
	assert(!inside || peer_has_had_the_key);
	if
	:: len(air[PEER]) < FRAMES -> air[PEER]!what, (inside -> N.current : 0), first, second
	:: else
	fi
}

inline end(session)
{
	session.step = FREE; session.secured = 0; session.age = 0;
	session.id = 0; session.ephemeral = 0
}

inline end_all()
{
	end(N.ours); end(N.theirs[0]); end(N.theirs[1])
}

inline forget()
{
	end_all();
	N.previous = 0; N.current = 0; N.next = 0; N.source = 0;
	N.greeted = 0; N.doubted = 0; N.hello_wanted = 0; N.hello_owed = 0;
	N.update_asked = 0; N.handshake_asked = 0; N.rotate_due = 0
}

inline derive(new_key, from)
{
	N.next = new_key; N.source = from;
	held[SLOT(me, N.next)] = held[SLOT(me, N.next)] | BIT(N.next)
}

inline key_in_use()
{
	assert(key_is_new);
	used[SLOT(me, N.next)] = used[SLOT(me, N.next)] | BIT(N.next);
	N.previous = N.current; N.current = N.next; N.next = 0;
	if
	:: N.source != FROM_UPDATE ->
		N.handshake_asked = 0;
		N.greeted = N.greeted && N.source == FROM_REKEY;
		end_all()
	:: else
	fi;
	N.source = 0; N.update_asked = 0; N.doubted = 0; N.rotate_due = N.handshake_asked
}

inline ask_hello()
{
	N.hello_wanted = 1; N.hello_owed = 1
}

inline switch_key()
{
	ask_hello(); key_in_use()
}

inline prepare_update()
{
	if
	:: N.source != FROM_UPDATE -> derive(SUCCESSOR(N.current), FROM_UPDATE)
	:: else
	fi
}

inline start(inside)
{
	ids++;
	N.ours.step = WAIT_2; N.ours.secured = inside; N.ours.id = ids;
	send(message_1, inside, ids, 0)
}

inline doubt()
{
	if
	:: (N.current || N.next) && !N.doubted -> N.doubted = 1; ask_hello()
	:: else
	fi
}

inline resolve_doubt()
{
	end(N.theirs[1]);
	if
	:: N.ours.secured -> end(N.ours)
	:: else
	fi;
	if
	:: N.ours.step == FREE && (me == CHILD || parent_calls) -> start(0)
	:: else
	fi
}

inline take_message_1()
{
	if
	:: N.theirs[secured].id == a ->
		if
		:: N.theirs[secured].step == WAIT_3 ->
			send(message_2, secured, a, N.theirs[secured].ephemeral)
		:: else
		fi
	:: else ->
		if
		:: me == lower && N.ours.step != FREE && N.ours.secured == secured
		:: else ->
			ephemerals++;
			end(N.theirs[secured]);
			N.theirs[secured].step = WAIT_3;
			N.theirs[secured].id = a; N.theirs[secured].ephemeral = ephemerals;
			send(message_2, secured, a, ephemerals)
		fi
	fi
}

inline take_message_2()
{
	if
	:: N.ours.step == WAIT_2 && N.ours.id == a ->
		N.ours.step = WAIT_4; N.ours.ephemeral = b; N.ours.age = 0;
		if
		:: me == lower -> end(N.theirs[0]); end(N.theirs[1])
		:: else
		fi;
		send(message_3, secured, a, b)
	:: else
	fi
}

inline take_message_3()
{
	if
	:: N.theirs[secured].id == a && N.theirs[secured].ephemeral == b ->
		if
		:: N.theirs[secured].step == WAIT_3 ->
			derive(KEY(b), (secured -> FROM_REKEY : FROM_CONTACT));
			N.theirs[secured].step = DONE; N.theirs[secured].age = 0;
			if
			:: me == lower -> end(N.ours); end(N.theirs[1 - secured])
			:: else
			fi
		:: else
		fi;
		send(message_4, secured, a, b)
	:: else ->
		if
		:: N.theirs[secured].id == a -> end(N.theirs[secured])
		:: else
		fi;
		send(refusal, secured, a, 0)
	fi
}

inline take_message_4()
{
	if
	:: N.ours.step == WAIT_4 && N.ours.id == a && N.ours.ephemeral == b ->
		derive(KEY(b), (secured -> FROM_REKEY : FROM_CONTACT));
		switch_key()
	:: else
	fi
}

inline take_hello()
{
	N.hello_wanted = 0; N.hello_owed = N.hello_owed || a;
	if
	:: !N.greeted -> N.greeted = 1; end_all()
	:: else
	fi
}

inline take_message()
{
	if
	:: type == message_1 -> take_message_1()
	:: type == message_2 -> take_message_2()
	:: type == message_3 -> take_message_3()
	:: type == message_4 -> take_message_4()
	:: type == refusal && N.ours.id == a -> end(N.ours)
	:: type == hint -> doubt()
	:: type == hello && !old -> take_hello()
	:: type == update && !old && N.ours.step == FREE -> prepare_update(); switch_key()
	:: else
	fi
}

inline unknown_key()
{
	send(hint, 0, 0, 0);
	if
	:: me == CHILD -> doubt()
	:: else
	fi
}

inline heard()
{
	if
	:: key == N.next ->
		key_in_use();
		if
		:: !N.greeted -> ask_hello()
		:: else
		fi
	:: else
	fi;
	if
	:: !old -> N.previous = 0; N.doubted = 0
	:: else
	fi;
	awake = type == traffic || type == update || type == message_4 || (type == hello && a)
}

inline receive()
{
	air[me]?type, key, a, b;
	printf("  %e under key %d\n", type, key);
	secured = key != 0;
	old = secured && key == N.previous;
	if
	:: !secured
	:: secured && (key == N.current || key == N.next || old) -> heard()
	:: else -> unknown_key(); type = 0
	fi;
	take_message()
}

/* A responder waits longer than an initiator goes on resending. */
inline grow_old(session)
{
	if
	:: session.step != FREE && session.age < 2 -> session.age++
	:: else -> end(session)
	fi
}

inline timers()
{
	N.timer_due = 0;
	grow_old(N.theirs[0]); grow_old(N.theirs[1]);
	if
	:: N.ours.step != FREE && N.ours.age == 0 ->
		N.ours.age = 1;
		send((N.ours.step == WAIT_2 -> message_1 : message_3), N.ours.secured, N.ours.id,
		     N.ours.ephemeral)
	:: else -> end(N.ours)
	fi;
	if
	:: !N.current && N.next && N.theirs[0].step + N.ours.step == FREE -> forget()
	:: else
	fi;
	if
	:: N.doubted && !PEER_SLEEPS -> resolve_doubt()
	:: me == CHILD && !N.current && !N.next && N.ours.step == FREE -> start(0)
	:: else
	fi;
	/* The child's polls or readings. */
	if
	:: me == CHILD && N.current && (sleeps || READY(me)) -> send(traffic, 1, 0, 0)
	:: else
	fi;
	N.hello_owed = N.hello_owed || N.hello_wanted;
	N.rotate_due = N.update_asked || N.handshake_asked
}

/* What a node owes goes at the end of each of its steps, if the peer can hear it. */
inline finish_step()
{
	if
	:: CAN_REACH && N.hello_owed -> N.hello_owed = 0; send(hello, 1, N.hello_wanted, 0)
	:: else
	fi;
	if
	:: CAN_REACH && MAY_ROTATE && N.handshake_asked -> N.rotate_due = 0; start(1)
	:: CAN_REACH && MAY_ROTATE && !N.handshake_asked && N.update_asked ->
		N.rotate_due = 0; prepare_update(); send(update, 1, 0, 0)
	:: else
	fi;
	type = 0; me = 0; action = 0; key = 0; a = 0; b = 0; secured = 0; old = 0; awake = 0
}

inline act()
{
	printf("node %d, keys %d %d %d: %e\n", me, N.previous, N.current, N.next, action);
	if
	:: action == arrival -> receive()
	:: action == timer -> timers()
	:: action == update_due -> N.update_asked = 1; N.rotate_due = 1
	:: action == rekey_due -> N.handshake_asked = 1; N.rotate_due = 1
	:: action == loss -> air[me]?_, _, _, _
	:: action == reboot -> forget()
	:: action == forged_hint -> doubt()
	:: action == forged_frame -> unknown_key()
	/* One that outlasts the node's handshakes. */
	:: action == fade -> end_all()
	fi;
	finish_step()
}

inline choose_upset()
{
	upsets++; rounds = 0;
	if
	:: N.current -> action = update_due
	:: N.current -> action = rekey_due
	:: len(air[me]) > 0 -> action = loss
	:: action = reboot
	:: action = forged_hint
	:: action = forged_frame
	:: action = fade
	/* A timer that does not wait for the frames in flight. */
	:: action = timer
	fi
}

active proctype link()
{
	atomic {
		if :: sleeps = 1 :: parent_calls = 1 :: skip fi;
		if :: lower = PARENT :: lower = CHILD fi
	};
	do
	:: atomic {
		if
		:: len(air[PARENT]) > 0 -> me = PARENT; action = arrival
		:: len(air[CHILD]) > 0 -> me = CHILD; action = arrival
		:: node[PARENT].timer_due -> me = PARENT; action = timer
		:: node[CHILD].timer_due -> me = CHILD; action = timer
		:: upsets < UPSETS -> if :: me = PARENT :: me = CHILD fi; choose_upset()
		fi;
		d_step { act() };
		skip
	}
	:: d_step {
		QUIET && !AGREED ->
		assert(rounds < ROUNDS_MAX);
		rounds++; node[PARENT].timer_due = 1; node[CHILD].timer_due = 1
	}
	:: atomic { QUIET && AGREED -> break }
	od
}
