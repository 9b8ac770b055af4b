# Cues in the manner of NegEx and ConText (Chapman et al. 2001; Harkema et al. 2009). The longest phrase wins.
denial: [no, without, w/o, denies, denied, deny, denying, negative for, neg for, free of, free from, absence of, lack of,
  lacks, lacked, neither, nor, ruled out for, unremarkable for, devoid of, clear of, failed to, fails to, none of]
not: [not, never, cannot, "can't", "didn't", "doesn't", "don't", "wasn't", "weren't", "isn't", "aren't", "hasn't",
  "haven't", "hadn't", "won't", "couldn't", "wouldn't", "shouldn't", no longer]
denial_after: [ruled out, excluded, was denied, is denied, were denied, are denied, not seen, not present, not noted,
  not identified, not found, not observed, not detected, not appreciated, not demonstrated, not shown, not evident,
  not reported, not visualized, not elicited, none]
denial_either_side: [negative, neg, absent]
denial_of_next: [non]
denial_within: [afebrile, nontender, nondistended, asymptomatic, unable, nkda, nad, anicteric, nonicteric, atraumatic,
  nonfocal, nonsmoker, painless, unremarkable, uncomplicated, unchanged, unsuccessful, nonproductive]

hedge: [possible, possibly, probable, probably, likely, suspected, suspect, suspicious for, suspicious of, suspicion of,
  suspicion for, concern for, concerns for, concerning for, concern of, concerned about, worrisome for, rule out, r/o,
  ruling out, to exclude, evaluate for, evaluation for, evaluated for, assess for, may, might, could be, could have,
  could represent, could reflect, could indicate, questionable, question of, questionably, query, suggestive of,
  suggesting, presumed, presumably, presumptive, perhaps, maybe, cannot exclude, cannot rule out, can not exclude,
  can not rule out, "can't rule out", differential includes, differential diagnosis includes, thought to, felt to,
  believed to, unclear if, unclear whether, uncertain whether, at risk for, at risk of, possibility of, equivocal,
  may have, might have]
hedge_after: [is suspected, was suspected, are suspected, were suspected, is possible, was possible, is a possibility,
  cannot be excluded, can not be excluded, could not be excluded, cannot be ruled out, can not be ruled out,
  could not be ruled out, not excluded, not ruled out, not been ruled out, not been excluded, to be ruled out,
  to be excluded, should be ruled out, is in the differential, is on the differential, is unlikely, is likely,
  was questioned, is being considered, is unconfirmed]
# These show that a statement is hedged, but are too common otherwise to hold against one that lacks them.
weak_hedge: [if, whether, should, could, would, can, appears, appear, appeared, apparent, apparently, seems, seemed,
  consistent with, compatible with, suggest, suggests, suggested, consider, considered, potential, potentially, versus,
  vs, risk, unlikely, thought, felt, concern, concerned, suspicion, uncertain, unclear, workup, differential]

family: [family history, family hx, fh, fhx, runs in the family, runs in his family, runs in her family]
relative: [mother, father, mom, dad, brother, brothers, sister, sisters, sibling, siblings, aunt, uncle, grandmother,
  grandfather, grandparents, cousin, parents, son, daughter, niece, nephew, wife, husband, relative, relatives]
# A relative is who a statement is about only if one of these follows. "Her son says ..." is about the patient.
relative_has: [had, has, have, died, with, developed, suffered, suffers, diagnosed, deceased, passed, history, also]

turn: [but, however, although, though, except, aside from, apart from, other than, besides, yet, whereas, which, who,
  because, secondary to, due to, since, so, therefore, thus, while, when, after, until, positive for, significant for,
  complains of, endorses, admits to, he, she, we, they, i, it, and the, and was, and is, and has, and had, and there,
  and were, and are, and his, and her, and will, and patient, the patient, pt]
harmless: [not only, gram negative, gram neg, whether or not, with or without, with and without, without and with,
  triple negative, negative pressure, false negative, negative predictive, non small, non hodgkin, may be repeated,
  in may, of may, as soon as possible, if possible, as possible]
