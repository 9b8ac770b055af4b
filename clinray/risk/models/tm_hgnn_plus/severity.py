"""Words for the acute organ failures and chronic conditions that ICU severity scores count.

A cohort of a hundred deaths cannot teach a model which of thousands of words are grave. One feature, the number of
these concepts that a stay's notes affirm, tells it so. Its weight is learned, so it does nothing for a task or language
that it doesn't suit. The list was written by a language model, not by clinicians, and was not fitted to any outcomes.
"""

# Each concept's words, and pairs of words joined by an underscore.
CONCEPTS = {
    "ventilation": "intubated intubation reintubated ventilated ventilator vent ett peep",
    "respiratory failure": "ards hypoxemia hypoxemic hypoxia hypoxic hypercarbia hypercapnic bipap"
    " respiratory_failure respiratory_distress",
    "vasopressors": "vasopressor vasopressors pressor pressors norepinephrine levophed vasopressin epinephrine"
    " phenylephrine neosynephrine dopamine dobutamine milrinone",
    "shock": "shock hypotension hypotensive",
    "arrest": "arrest cpr asystole pea anoxic",
    "sepsis": "sepsis septic bacteremia urosepsis",
    "pneumonia": "pneumonia aspiration",
    "coma": "coma comatose unresponsive obtunded stupor encephalopathy",
    "brain injury": "intracranial intracerebral subdural subarachnoid herniation stroke cva",
    "kidney failure": "aki arf atn oliguria oliguric anuria anuric cvvh cvvhd crrt dialysis hemodialysis esrd"
    " renal_failure",
    "liver failure": "cirrhosis ascites jaundice varices hepatorenal hepatic_failure liver_failure",
    "acidosis": "acidosis acidemia lactic",
    "coagulopathy": "coagulopathy thrombocytopenia dic pancytopenia",
    "cancer": "cancer carcinoma malignancy malignant lymphoma leukemia myeloma chemotherapy",
    "metastases": "metastatic metastases metastasis mets",
    "heart failure": "chf cardiomyopathy cardiogenic heart_failure",
    "frailty": "dementia malnutrition cachexia cachectic frail bedbound decubitus",
    "limits of care": "dnr dni cmo palliative hospice comfort_measures comfort_care not_resuscitate",
}
