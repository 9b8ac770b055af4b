# Cues in the manner of NegEx and ConText (Chapman et al. 2001; Harkema et al. 2009), as they read once shorthand is
# spelled out. The longest phrase wins. Each state lists its cues by what they govern:
#   before: the words after the cue      list: the same, and surely every item of a list
#   after: the words before the cue      either: whichever side its grammar points to
#   verb: the verb after the cue         next: only the next word        clause: perhaps anything in its clause
denied:
  before: [no, without, nil, free of, free from, absence of, lack of, lacks, lacked, neither, nor, devoid of, clear of,
    none of, no evidence for, without evidence for, no need for, without the need for, no indication for, rather than,
    no concern for, no suspicion for, not consistent with, not suggestive of, argues against, not for,
    no growth of, no role for, not a candidate for, does not want, would not want]
  list: [denies, denied, deny, denying, negative for, ruled out for, unremarkable for, no history of, no signs of]
  verb: [not, never, cannot, failed to, fails to, unable to]
  after: [none, not seen, not present, not noted, not identified, not found, not observed, not detected, not appreciated,
    not demonstrated, not shown, not evident, not reported, not visualized, not elicited, not needed, not required,
    not indicated, not necessary, not done, not performed, not given, not started, not placed, not used, not pursued,
    not obtained, not confirmed, not isolated, unnecessary, was denied, is denied, were denied, are denied, free,
    no growth, no longer needed, never needed, never required, never started, never given, not warranted, not attempted,
    not recommended, contraindicated, nonreactive, undetectable]
  either: [negative, absent, ruled out, excluded, excludes, rules out, canceled, cancelled, declined, declines, refused,
    refuses, deferred, aborted, avoided]
  next: [non]

affirmed:
  list: [positive for, significant for, notable for, complains of, complaining of, endorses, admits to, grew, growing]
  either: [positive, confirmed, confirms, detected, proven, diagnosed, diagnostic of]

doubted:
  before: [possible, possibly, probable, probably, likely, suspect, suspicious for, suspicious of, suspicion of,
    suspicion for, concern for, concerns for, concerning for, concern of, concerned about, worrisome for, rule out,
    ruling out, to exclude, evaluate for, evaluation for, evaluated for, assess for, may, might, could be, could have,
    could represent, could reflect, could indicate, questionable, question of, questionably, query, suggestive of,
    suggesting, presumed, presumably, presumptive, perhaps, maybe, cannot exclude, cannot rule out, can not exclude,
    can not rule out, could not exclude, does not exclude, does not rule out, not allow us to exclude, unable to exclude,
    unable to rule out, thought to, felt to, believed to, unclear if, unclear whether, uncertain whether, at risk for,
    at risk of, risk of, possibility of, equivocal, may have, might have, to cover, screen for, to screen for, allegedly]
  list: [differential includes, differential diagnosis includes, differential diagnosis]
  after: [is possible, was possible, is a possibility, cannot be excluded, can not be excluded, could not be excluded,
    cannot be ruled out, can not be ruled out, could not be ruled out, not excluded, not ruled out, not been ruled out,
    not been excluded, to be ruled out, to be excluded, should be ruled out, is in the differential,
    is on the differential, is likely, was questioned, is being considered, is unconfirmed, prophylaxis]
  either: [suspected, unlikely, less likely, versus, doubt]
  clause: [whether, could, would, appears, appear, appeared, apparent, apparently, seems, seemed, consistent with,
    compatible with, suggest, suggests, suggested, considered, potential, potentially, risk, thought, felt, concern,
    concerned, suspicion, uncertain, unclear, workup, differential, indeterminate, empiric, empirical, empirically,
    attributed, favor, favored, favoured, prevent, prevention]

# Somebody else's. A relative is who a clause is about only before one of `relative_has`: not in "her son says".
other:
  list: [family history, runs in the family, runs in his family, runs in her family]
  person: [mother, father, mom, mum, dad, brother, brothers, sister, sisters, sibling, siblings, aunt, uncle, grandmother,
    grandfather, grandparents, grandchild, grandson, granddaughter, cousin, parent, parents, son, daughter, niece, nephew,
    wife, husband, spouse, partner, relative, relatives, roommate, housemate, flatmate, friend, neighbor, neighbour,
    coworker, colleague, boyfriend, girlfriend, donor]
relative_has: had has have died with developed suffered suffers diagnosed deceased passed history also allergic
# A form's answers, and the verbs by which a cue governs a whole list before it: "A and B were stopped".
answers_no: no n none nil negative absent denies denied never false nope
answers_yes: yes y present positive true yeah yep
# A denial passes through these verbs to their objects.
passes_denial: >
  have show reveal demonstrate report require receive need take undergo develop find identify experience want get got use
  give given grow detect see notice smoke drink tolerate showed had required received developed experienced noticed
plural: were are have both all

past:
  list: [history of, past medical history, background of]
  before: [previous, prior, former, remote, status post]
  clause: [on admission, at admission, admission, admitted, presented, presenting, initially, initial, previously, peak,
    peaked, nadir, baseline, originally, formerly, presentation, arrival, ago, preoperative, preoperatively, yesterday,
    lowest, highest, maximum, as low as, as high as]

planned:
  before: [plan, plan for, plan to, plans to, planning, planning for, will, consider, considering, recommend, recommends,
    await, awaiting, scheduled for, listed for, booked for, due for, needs, hope to, to arrange, to schedule, candidate for,
    in case, may need, might need, may require, would add, would consider, would start,
    discussed, option of, offer, should, please, intends to, going to, goal, target, aim, return for, call for, watch for, monitor for]
  list: [if, unless]
  after: [pending, awaited, to be done, to be arranged, to be scheduled, to follow, is due, tomorrow, next week, to be placed,
    as an outpatient, as outpatient, only if, will be done, will be performed, can be done,
    was considered, were considered, was discussed, considered but]
  either: [planned, scheduled, requested, ordered, recommended, booked, offered, proposed, arranged]
  clause: [to be, outpatient, would, can, could, later, referral, referred, request, when, once]

# The course of a drug or a problem. One of these cues ends the reach of another.
ended:
  list: [stop, stopping, discontinue, discontinuing, cease, wean off, no longer on, no longer taking, no longer takes,
    do not take, should not take, must not take, avoid, avoiding, advised against, stay off, leave off, do not resume, do not restart, not to resume, not to restart, not to go back on, not to take]
  before: [in place of, instead of, replacing, replaces, resolution of, discontinuation of, removal of, no longer,
    switched from, changed from, transitioned from, converted from]
  after: [not for restart, not to be restarted, not to be resumed, not be restarted, not be resumed, not restarted,
    not resumed, not continued, not continuing, was replaced, replaced by, replaced with, has cleared, settled, subsided]
  either: [off, ended, stopped, discontinued, ceased, withdrawn, resolved, completed, finished, removed, weaned off, quit]
held:
  list: [hold, holding, withhold, withholding, suspend, pause, omit, continue to hold, continue holding, keep holding,
    held by provider]
  after: [on hold, remains on hold]
  either: [held, withheld, suspended, paused, omitted]
started:
  list: [start, starting, begin, commence, initiate, add, started on, commenced on, initiation of, discharged on,
    discharged home on, home on]
  either: [started, begun, commenced, initiated, added, new, prescribed, newly]
continued:
  list: [continue, continuing, continues, resume, restart, restarting, resuming, recommence, do not stop, not to stop, do not discontinue,
    do not hold, remains on, back on, add back]
  after: [as before, unchanged]
  either: [continued, resumed, restarted, recommenced, reintroduced]
changed:
  before: [increase, decrease, reduce, uptitrate, titrate, double, halve, increasing, reducing, decreasing]
  after: [up to, down to]
  either: [increased, decreased, reduced, lowered, raised, uptitrated, titrated, doubled, halved]

# A cue's reach ends at one of these, though the clause goes on.
stops: [but, is due to, except, aside from, apart from, other than, besides, because of, secondary to, due to, owing to, given, despite,
  therefore, thus, as a result, in view of, in the setting of, only]
# These look like cues.
harmless: [not only, gram negative, gram positive, whether or not, with or without, with and without, without and with,
  triple negative, coagulase negative, negative pressure, false negative, negative predictive, positive pressure,
  positive airway, non hodgkin, non st, may be repeated, in may, of may, on may, as soon as possible, if possible,
  as possible, no change in, no interval change in, no significant change in, no increase in,
  no decrease in, no improvement in, no worsening of, no progression of, prior to, do not resuscitate,
  do not intubate, do not attempt, free air, free fluid, free water, free t4, nil by mouth, new york, new onset, off pump,
  take off, time off, if needed, if required, non invasive, not to exceed, once daily, once a day,
  once weekly, once a week, once nightly]
